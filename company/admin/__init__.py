from company.admin import history, items, organizations, reviews

__all__ = ["history", "items", "organizations", "reviews"]
