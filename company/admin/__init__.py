from company.admin import history, items, lessons, organizations, reviews

__all__ = ["history", "items", "lessons", "organizations", "reviews"]
