from allauth.account import views as allauth
from django.urls import path

urlpatterns = [
    path("login", allauth.login, name="account_login"),
    path("login/inactive", allauth.account_inactive, name="account_inactive"),
    path("logout", allauth.logout, name="account_logout"),
]
