from typing import Any, ClassVar, Self, TypeVar

from django.contrib.auth.models import AbstractBaseUser, BaseUserManager, PermissionsMixin
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

M = TypeVar("M", bound=models.Model)


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email, **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """A person who signs in. Administrators see everything; anyone else, what their teams own."""

    class Mail(models.TextChoices):
        AT_ONCE = "at_once", "At once"
        DAILY = "daily", "In one mail a day"
        WEEKLY = "weekly", "In one mail a week"

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField("may sign in", default=True)
    is_superuser = models.BooleanField(
        "administrator", default=False, help_text="Sees every team's items and changes the set-up."
    )
    is_read_only = models.BooleanField(default=False)
    mail = models.CharField("tell me what is new", max_length=10, choices=Mail, default=Mail.AT_ONCE)
    told_until = models.DateTimeField(null=True, editable=False)
    """Their own mail has covered all news up to this moment."""
    reminded_at = models.DateTimeField(null=True, editable=False)
    times_switched = models.PositiveIntegerField(db_default=0, default=0, editable=False)
    """How often "may sign in" has changed. A session or a password link from before a change is void."""
    links_issued = models.PositiveIntegerField(db_default=0, default=0, editable=False)
    """How many invitations an administrator has made. Each voids the password links before it."""
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        ordering = ["email"]
        constraints = [
            models.UniqueConstraint(Lower("email"), name="one_person_per_email"),
            models.CheckConstraint(condition=~models.Q(is_superuser=True, is_read_only=True), name="one_role"),
        ]

    def __str__(self) -> str:
        return self.name or self.email

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.email = self.email.strip().lower()
        fields = kwargs.get("update_fields")
        if self.pk and (fields is None or "is_active" in fields):
            switched = User.objects.filter(pk=self.pk).exclude(is_active=self.is_active)
            if switched.update(times_switched=models.F("times_switched") + 1):
                self.refresh_from_db(fields=["times_switched"])
        super().save(*args, **kwargs)

    def get_session_auth_hash(self) -> str:
        """Django's own until the first switch, so that an upgrade signs nobody out."""
        digest = super().get_session_auth_hash()
        return f"{digest}:{self.times_switched}" if self.times_switched else digest

    @property
    def is_staff(self) -> bool:
        """The console is the whole product, so everyone may open it."""
        return True

    def get_full_name(self) -> str:
        return str(self)

    def team_ids(self) -> list[int]:
        return list(self.teams.order_by().values_list("pk", flat=True))

    @property
    def role(self) -> str:
        if self.is_superuser:
            return "administrator"
        return "read-only" if self.is_read_only else "owner"


class TeamOwned(models.QuerySet[M]):
    """For a model with one `team`."""

    def visible_to(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(team__members=user)


class TeamQuerySet(models.QuerySet["Team"]):
    def visible_to(self, user: User) -> "TeamQuerySet":
        return self if user.is_superuser else self.filter(members=user)


class Team(models.Model):
    name = models.CharField(max_length=100, unique=True)
    members = models.ManyToManyField(User, related_name="teams", blank=True)

    objects = TeamQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Guess(models.Model):
    """A try at signing in or at a password reset, counted under the digest of an account or an address."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key
