"""One small driver for each database engine. Importing one imports its package."""
