"""Trees, sentences and corpora as values, and how they are cleaned and tokenised."""
