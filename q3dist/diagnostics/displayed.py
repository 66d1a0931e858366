from q3dist.displayed import Displayed

__all__ = ["Displayed"]
