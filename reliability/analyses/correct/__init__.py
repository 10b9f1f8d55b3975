"""What pass rate would the humans have given?"""
