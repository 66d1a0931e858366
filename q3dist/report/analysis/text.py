from q3dist.report.simulation import null_text
from q3dist.report.terminal import text_table

__all__ = ["null_text", "text_table"]
