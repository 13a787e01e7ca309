"""One module per group of commands. Each has an `app`, and imports the library only once a command runs."""
