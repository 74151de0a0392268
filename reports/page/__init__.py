"""The report of a study: its page, and the files of its tables and figures."""
