from q3dist.detection.detectable import Detectable, detectable_dependence

__all__ = ["Detectable", "detectable_dependence"]
