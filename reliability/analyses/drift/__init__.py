"""Does the judge still hold?"""
