"""Which judge can be trusted?"""
