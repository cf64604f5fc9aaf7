"""Arguments in, library call, printing out."""
