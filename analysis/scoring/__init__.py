"""From gold and predicted trees to a few counts for each sentence."""
