from company.api import urls as api
from company.editor import urls as editor
from company.exchange import urls as exchange
from company.grants import urls as grants
from company.learning import urls as learning
from company.pages import urls as pages
from company.staffing import urls as staffing

PARTS = (editor, exchange, grants, pages, staffing, learning)

urlpatterns = [route for part in PARTS for route in part.urlpatterns]
api_patterns = [*api.api_patterns, *exchange.api_patterns, *grants.api_patterns, *learning.api_patterns]
