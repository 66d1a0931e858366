from q3dist.report.remedies.verdict import explanations, headline, notes

__all__ = ["explanations", "headline", "notes"]
