from company.api import urls as api
from company.editor import urls as editor
from company.exchange import urls as exchange
from company.learning import urls as learning
from company.pages import urls as pages
from company.staffing import urls as staffing

urlpatterns = [route for part in (editor, exchange, pages, staffing, learning) for route in part.urlpatterns]
api_patterns = [*api.api_patterns, *exchange.api_patterns, *learning.api_patterns]
