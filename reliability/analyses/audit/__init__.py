"""Which annotators need attention?"""
