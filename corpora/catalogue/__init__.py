"""From a name or a path to sentences: the registry, selecting, loading and fetching."""
