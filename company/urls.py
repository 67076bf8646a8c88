from company.api import urls as api
from company.editor import urls as editor
from company.learning import urls as learning
from company.pages import urls as pages
from company.staffing import urls as staffing

urlpatterns = [*editor.urlpatterns, *pages.urlpatterns, *staffing.urlpatterns, *learning.urlpatterns]
api_patterns = [*api.api_patterns, *learning.api_patterns]
