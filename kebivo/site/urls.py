import django_stubs_ext
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from kebivo.site.welcome import welcome

django_stubs_ext.monkeypatch()
admin.autodiscover()
# django-q2's pages can run any Python function, and Kebivo has teams in place of Django's groups.
admin.site.unregister([model for model in admin.site._registry if model._meta.app_label in ("django_q", "auth")])

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("kebivo.site.api_urls")),
    path("favicon.ico", RedirectView.as_view(url="/static/kebivo/icon.svg")),
    path("welcome/<slug:code>", welcome, name="welcome"),
    path("admin/", admin.site.urls),
]
