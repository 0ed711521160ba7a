import django_stubs_ext
from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from kebivo.site.accounts.passwords import ChoosePassword, forgotten
from kebivo.site.welcome import welcome

django_stubs_ext.monkeypatch()
admin.autodiscover()
# django-q2's pages can run any Python function, and Kebivo has teams in place of Django's groups.
FOREIGN = ("django_q", "auth", "account", "socialaccount")
admin.site.unregister([model for model in admin.site._registry if model._meta.app_label in FOREIGN])

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("kebivo.site.api_urls")),
    path("favicon.ico", RedirectView.as_view(url="/static/kebivo/icon.svg")),
    path("welcome/<slug:code>", welcome, name="welcome"),
    path("password/", forgotten, name="admin_password_reset"),
    path("password/<uidb64>/<token>/", ChoosePassword.as_view()),
    path("admin/", admin.site.urls),
]
if settings.OIDC_URL:
    urlpatterns.append(path("sso/", include("kebivo.site.accounts.single_sign_on")))
