"""The command line: each file parses options, calls one function of the API and writes its result."""
