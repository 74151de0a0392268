"""Trees side by side, with their spans marked: in a terminal, in LaTeX and as a figure."""
