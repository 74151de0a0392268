"""Where a study's jobs run: on this machine, or on Slurm."""
