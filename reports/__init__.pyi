from .page.report import write_report as write_report
from .plots import plot_buckets as plot_buckets
from .plots import plot_comparison as plot_comparison
from .plots import plot_correlations as plot_correlations
from .plots import plot_overlap as plot_overlap
from .plots import plot_scores as plot_scores
from .tables.writing import render_table as render_table
