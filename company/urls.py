from company.api import urls as api
from company.editor import urls as editor
from company.pages import urls as pages

urlpatterns = [*editor.urlpatterns, *pages.urlpatterns]
api_patterns = api.api_patterns
