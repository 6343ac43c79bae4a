import datetime
import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
import queues.models.fields
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("ready", "Ready items"),
                            ("oldest-wait", "Oldest wait"),
                            ("failure-rate", "Failure rate"),
                            ("overdue", "Overdue items"),
                            ("no-worker", "No worker"),
                            ("breaker", "Breaker open"),
                        ],
                        max_length=16,
                    ),
                ),
                ("message", models.CharField(max_length=300)),
                ("began_at", queues.models.fields.InstantField()),
                ("fired_at", queues.models.fields.InstantField(null=True)),
                ("cleared_at", queues.models.fields.InstantField(null=True)),
                ("fault", models.CharField(default="", max_length=500)),
            ],
        ),
        migrations.CreateModel(
            name="Archive",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("queue_code", models.CharField(max_length=140)),
                (
                    "rule",
                    models.CharField(
                        choices=[
                            ("finished", "Finished items"),
                            ("stale", "Stale items"),
                            ("dlqMaxAge", "DLQ max age"),
                            ("dlqMaxEntries", "DLQ max entries"),
                            ("dlqAutoRetry", "DLQ auto-retry"),
                        ],
                        max_length=13,
                    ),
                ),
                ("sealed", models.BooleanField()),
                ("to_seal", models.BooleanField(default=False)),
                ("created_at", queues.models.fields.InstantField()),
                ("draft", models.BooleanField(default=True)),
                ("count", models.PositiveIntegerField(default=0)),
                ("size", models.BigIntegerField(default=0)),
                ("first_added_at", queues.models.fields.InstantField(null=True)),
                ("last_added_at", queues.models.fields.InstantField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("type", models.CharField(max_length=64)),
                ("receiver", models.CharField(max_length=300)),
                ("stored_url", models.BinaryField()),
                ("stored_body", models.BinaryField()),
                ("created_at", queues.models.fields.InstantField()),
                ("next_try_at", queues.models.fields.InstantField(null=True)),
                ("retry_until", queues.models.fields.InstantField()),
                ("failures", models.PositiveIntegerField(default=0)),
                ("delivered_at", queues.models.fields.InstantField(null=True)),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("path", models.CharField(max_length=255, unique=True)),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="ItemGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("n_held", models.BigIntegerField(default=0, editable=False)),
                ("n_blocked", models.BigIntegerField(default=0, editable=False)),
                ("n_delayed", models.BigIntegerField(default=0, editable=False)),
                ("n_ready", models.BigIntegerField(default=0, editable=False)),
                ("n_active", models.BigIntegerField(default=0, editable=False)),
                ("n_completed", models.BigIntegerField(default=0, editable=False)),
                ("n_failed", models.BigIntegerField(default=0, editable=False)),
                ("n_canceled", models.BigIntegerField(default=0, editable=False)),
                ("n_prioritized", models.BigIntegerField(default=0, editable=False)),
                ("n_timeout", models.BigIntegerField(default=0, editable=False)),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("label", models.CharField(max_length=255)),
                ("staged", models.BigIntegerField(default=0)),
                ("entered", models.BigIntegerField(default=0)),
                ("removed", models.JSONField(default=dict)),
                ("trial_size", models.BigIntegerField(null=True)),
                ("paused", models.BooleanField(default=False)),
                ("moved_through", models.JSONField(default=dict)),
                ("behind", models.BooleanField(default=False)),
                ("created_at", queues.models.fields.InstantField()),
                ("accepted_at", queues.models.fields.InstantField(null=True)),
                ("started_at", queues.models.fields.InstantField(null=True)),
                ("stopped_at", queues.models.fields.InstantField(null=True)),
                ("finished_at", queues.models.fields.InstantField(null=True)),
                ("final_totals", models.JSONField(null=True)),
                ("changed_at", queues.models.fields.InstantField(null=True)),
                ("has_news", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("beat_at", queues.models.fields.InstantField()),
                ("gaps", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "is_program",
                    models.BooleanField(default=False, help_text="Works with tokens and never signs in."),
                ),
                (
                    "theme",
                    models.CharField(
                        choices=[("system", "System"), ("light", "Light"), ("dark", "Dark")],
                        default="system",
                        max_length=8,
                    ),
                ),
                ("refresh_ms", models.PositiveIntegerField(default=3000)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("link_digest", models.CharField(editable=False, max_length=64, null=True, unique=True)),
                ("link_expires_at", models.DateTimeField(editable=False, null=True)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "link_issuer",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="AlertEmail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipient", models.CharField(max_length=254)),
                ("subject", models.CharField(max_length=300)),
                ("body", models.TextField()),
                ("created_at", queues.models.fields.InstantField()),
                ("next_try_at", queues.models.fields.InstantField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.CharField(default="", max_length=500)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unsent_emails",
                        to="queues.alert",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(blank=True, max_length=128)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("prefix", models.CharField(editable=False, max_length=12)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                (
                    "issuer",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="BulkAction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("kind", models.CharField(max_length=32)),
                ("actor", models.CharField(max_length=150)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("selecting", "Selecting"),
                            ("unconfirmed", "Unconfirmed"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        default="selecting",
                        max_length=11,
                    ),
                ),
                ("stored_filter", models.BinaryField(null=True)),
                ("stored_parameters", models.BinaryField(null=True)),
                ("cursor", models.BigIntegerField(null=True)),
                ("queue_ids", models.JSONField(default=list)),
                ("total", models.BigIntegerField(default=0)),
                ("by_state", models.JSONField(default=dict)),
                ("left_out", models.JSONField(default=dict)),
                ("skipped", models.JSONField(default=dict)),
                ("skipped_keys", models.JSONField(default=list)),
                ("shown_dependent_ids", models.JSONField(null=True)),
                ("dependents_deleted", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BulkChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seen", models.JSONField()),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="queues.bulkaction",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DeliveryTry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", queues.models.fields.InstantField()),
                ("duration_ms", models.PositiveIntegerField()),
                ("status_code", models.PositiveSmallIntegerField(null=True)),
                ("summary", models.CharField(max_length=500)),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tries",
                        to="queues.delivery",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="IdempotentRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("fingerprint", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("stored_reply", models.BinaryField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveIntegerField(db_default=1)),
                ("started_at", queues.models.fields.InstantField(null=True)),
                ("ended_at", queues.models.fields.InstantField(null=True)),
                (
                    "review_status",
                    models.CharField(
                        choices=[
                            ("None", "None"),
                            ("InReview", "In review"),
                            ("Verified", "Verified"),
                            ("Retried", "Retried"),
                        ],
                        db_default="None",
                        max_length=8,
                    ),
                ),
                ("stored_error", models.BinaryField(null=True)),
                ("nonce", models.BigIntegerField()),
                ("line", models.PositiveIntegerField(null=True)),
                (
                    "state",
                    queues.models.fields.WordField(
                        choices=[
                            ("held", "Held"),
                            ("blocked", "Blocked"),
                            ("delayed", "Delayed"),
                            ("ready", "Ready"),
                            ("active", "Active"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("canceled", "Canceled"),
                        ],
                        max_length=9,
                    ),
                ),
                (
                    "lane",
                    queues.models.fields.WordField(
                        choices=[("w", "Worker"), ("a", "Alone"), ("p", "Performer")], max_length=1
                    ),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(choices=[(0, "High"), (1, "Normal"), (2, "Low")]),
                ),
                ("rank", models.BigIntegerField()),
                ("reference", models.CharField(max_length=128, null=True)),
                ("dedup_key", models.CharField(max_length=4096, null=True)),
                ("dedup_digest", models.BigIntegerField(null=True)),
                ("created_at", queues.models.fields.InstantField()),
                ("run_at", queues.models.fields.InstantField()),
                ("defer_at", queues.models.fields.InstantField(null=True)),
                ("due_at", queues.models.fields.InstantField(null=True)),
                ("lease_ms", models.BigIntegerField(null=True)),
                ("lease_until", queues.models.fields.InstantField(null=True)),
                (
                    "on_child_failure",
                    models.CharField(
                        choices=[("wait", "Wait"), ("fail", "Fail"), ("ignore", "Ignore")],
                        max_length=6,
                        null=True,
                    ),
                ),
                ("watched", models.BooleanField(db_default=False)),
                ("version", models.PositiveIntegerField(db_default=1)),
                ("revision", models.PositiveIntegerField(db_default=0)),
                ("retries", models.PositiveSmallIntegerField(db_default=0)),
                ("stalls", models.PositiveIntegerField(db_default=0)),
                ("throttles", models.PositiveSmallIntegerField(db_default=0)),
                ("dlq_retries", models.PositiveIntegerField(db_default=0)),
                (
                    "failure_kind",
                    models.CharField(
                        choices=[
                            ("business", "Business"),
                            ("application", "Application"),
                            ("timeout", "Timeout"),
                            ("stalled", "Stalled"),
                            ("abandoned", "Abandoned"),
                            ("dependency", "Dependency"),
                        ],
                        max_length=11,
                        null=True,
                    ),
                ),
                ("cause", models.BigIntegerField(null=True)),
                ("stored_content", models.BinaryField()),
                ("stored_result", models.BinaryField(null=True)),
                (
                    "performer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="items",
                        to="queues.itemgroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("met", models.BooleanField()),
                (
                    "child",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parent_links",
                        to="queues.item",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="child_links",
                        to="queues.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stored_text", models.BinaryField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="queues.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("attempt", models.PositiveIntegerField()),
                ("author", models.CharField(max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stored_name", models.BinaryField()),
                ("media_type", models.CharField(max_length=32)),
                ("size", models.BigIntegerField()),
                ("path", models.CharField(max_length=64, unique=True)),
                ("sealed", models.BooleanField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="queues.item",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="group",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="queues.itemgroup",
            ),
        ),
        migrations.CreateModel(
            name="ArchivedPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_item_id", models.BigIntegerField()),
                (
                    "archive",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="queues.archive"
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="archived_parts",
                        to="queues.itemgroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("reviewer", "Reviewer"),
                            ("operator", "Operator"),
                            ("manager", "Manager"),
                            ("performer", "Performer"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "folder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="queues.folder",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "role",
            },
        ),
        migrations.CreateModel(
            name="ProgressNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveIntegerField()),
                ("at", queues.models.fields.InstantField()),
                ("stored_message", models.BinaryField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="progress_notes",
                        to="queues.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("n_held", models.BigIntegerField(default=0, editable=False)),
                ("n_blocked", models.BigIntegerField(default=0, editable=False)),
                ("n_delayed", models.BigIntegerField(default=0, editable=False)),
                ("n_ready", models.BigIntegerField(default=0, editable=False)),
                ("n_active", models.BigIntegerField(default=0, editable=False)),
                ("n_completed", models.BigIntegerField(default=0, editable=False)),
                ("n_failed", models.BigIntegerField(default=0, editable=False)),
                ("n_canceled", models.BigIntegerField(default=0, editable=False)),
                ("n_prioritized", models.BigIntegerField(default=0, editable=False)),
                ("n_timeout", models.BigIntegerField(default=0, editable=False)),
                ("paused_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("paused_by", models.CharField(default="", editable=False, max_length=150)),
                ("pause_reason", models.CharField(default="", editable=False, max_length=500)),
                ("schedule_hold", models.BooleanField(default=False, editable=False)),
                ("parent_hold", models.BooleanField(default=False, editable=False)),
                ("breaker_streak", models.BigIntegerField(default=0, editable=False)),
                ("breaker_opened_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("breaker_probe_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("breaker_item_id", models.BigIntegerField(editable=False, null=True)),
                ("wake_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("next_due_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("promote_left", models.BigIntegerField(default=0, editable=False)),
                ("promote_through", models.BigIntegerField(default=0, editable=False)),
                ("heads", models.JSONField(default=dict, editable=False)),
                ("claims", models.BigIntegerField(default=0, editable=False)),
                ("last_claim_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("performer_seen_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("rate_next_at", queues.models.fields.InstantField(editable=False, null=True)),
                ("linked_ids", models.JSONField(default=list, editable=False)),
                ("event_floor", models.BigIntegerField(default=0, editable=False)),
                ("event_last", models.BigIntegerField(default=0, editable=False)),
                ("stamp", models.BigIntegerField(default=0, editable=False)),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("name", models.CharField(max_length=128)),
                ("code", models.CharField(max_length=140, unique=True)),
                ("description", models.TextField(blank=True)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                ("is_default", models.BooleanField(default=False)),
                ("is_compute_default", models.BooleanField(default=False)),
                ("priority", models.PositiveSmallIntegerField(default=500)),
                ("encrypted", models.BooleanField(default=False)),
                ("enforce_unique_reference", models.BooleanField(default=False)),
                ("cooldown_ms", models.BigIntegerField(default=0)),
                ("concurrency_limit", models.BigIntegerField(blank=True, default=10, null=True)),
                ("rate_limit", models.BigIntegerField(blank=True, null=True)),
                ("rate_window_ms", models.BigIntegerField(default=1000)),
                ("rate_expires_at", queues.models.fields.InstantField(blank=True, null=True)),
                ("breaker_threshold", models.BigIntegerField(blank=True, default=25, null=True)),
                ("max_retries", models.PositiveSmallIntegerField(default=0)),
                ("auto_retry", models.BooleanField(default=True)),
                ("retry_delay_ms", models.BigIntegerField(default=1000)),
                ("stall_enabled", models.BooleanField(default=True)),
                ("stall_interval_ms", models.BigIntegerField(default=30000)),
                ("max_stalls", models.BigIntegerField(default=3)),
                ("grace_period_ms", models.BigIntegerField(default=5000)),
                ("dlq_auto_retry", models.BooleanField(default=False, verbose_name="DLQ auto-retry")),
                (
                    "dlq_retry_interval_ms",
                    models.BigIntegerField(default=3600000, verbose_name="DLQ retry interval (ms)"),
                ),
                (
                    "dlq_max_auto_retries",
                    models.BigIntegerField(default=3, verbose_name="DLQ max auto-retries"),
                ),
                (
                    "dlq_max_age_ms",
                    models.BigIntegerField(blank=True, null=True, verbose_name="DLQ max age (ms)"),
                ),
                (
                    "dlq_max_entries",
                    models.BigIntegerField(blank=True, null=True, verbose_name="DLQ max entries"),
                ),
                (
                    "retention_action",
                    models.CharField(
                        choices=[("Archive", "Archive"), ("Delete", "Delete"), ("None", "None")],
                        default="Archive",
                        max_length=8,
                    ),
                ),
                ("retention_days", models.PositiveIntegerField(default=30)),
                (
                    "stale_retention_action",
                    models.CharField(
                        choices=[("Archive", "Archive"), ("Delete", "Delete"), ("None", "None")],
                        default="Archive",
                        max_length=8,
                    ),
                ),
                ("stale_retention_days", models.PositiveIntegerField(default=180)),
                ("stored_webhook_secret", models.BinaryField(null=True)),
                ("version", models.PositiveIntegerField(default=1, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("creator", models.CharField(editable=False, max_length=150)),
                ("modified_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("modifier", models.CharField(editable=False, max_length=150)),
                ("deleted_at", models.DateTimeField(editable=False, null=True)),
                (
                    "folder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="queues", to="queues.folder"
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="queues.queue",
                    ),
                ),
                (
                    "shared_with",
                    models.ManyToManyField(blank=True, related_name="shared_queues", to="queues.folder"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JournalEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=150)),
                ("action", models.CharField(max_length=64)),
                ("subject", models.CharField(max_length=255)),
                ("item_id", models.BigIntegerField(db_index=True, null=True)),
                ("stored_details", models.BinaryField(null=True)),
                (
                    "folder",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="queues.folder",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "journal",
            },
        ),
        migrations.AddField(
            model_name="itemgroup",
            name="moving_from",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="queues.queue"
            ),
        ),
        migrations.AddField(
            model_name="itemgroup",
            name="queue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="groups", to="queues.queue"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="queue",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="items",
                to="queues.queue",
            ),
        ),
        migrations.CreateModel(
            name="FailureTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "failure_kind",
                    models.CharField(
                        choices=[
                            ("business", "Business"),
                            ("application", "Application"),
                            ("timeout", "Timeout"),
                            ("stalled", "Stalled"),
                            ("abandoned", "Abandoned"),
                            ("dependency", "Dependency"),
                        ],
                        max_length=11,
                    ),
                ),
                ("cause", models.BigIntegerField()),
                (
                    "review_status",
                    models.CharField(
                        choices=[
                            ("None", "None"),
                            ("InReview", "In review"),
                            ("Verified", "Verified"),
                            ("Retried", "Retried"),
                        ],
                        max_length=8,
                    ),
                ),
                ("count", models.BigIntegerField()),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failure_tallies",
                        to="queues.itemgroup",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failure_tallies",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("at", queues.models.fields.InstantField()),
                ("kind", models.CharField(max_length=32)),
                ("count", models.PositiveIntegerField()),
                ("first_item_id", models.BigIntegerField(null=True)),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="queue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="queues.queue"
            ),
        ),
        migrations.CreateModel(
            name="Bucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span", models.PositiveSmallIntegerField(choices=[(60, "Minute"), (3600, "Hour")])),
                ("start", queues.models.fields.InstantField()),
                ("added", models.BigIntegerField()),
                ("completed", models.BigIntegerField()),
                ("failed", models.BigIntegerField()),
                ("details", models.JSONField()),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="buckets",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="archive",
            name="queue",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="archives",
                to="queues.queue",
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="queue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="queues.queue"
            ),
        ),
        migrations.CreateModel(
            name="RateClaim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", queues.models.fields.InstantField()),
                ("after", models.BigIntegerField()),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time_zone", models.CharField(max_length=64)),
                ("windows", models.JSONField(default=list)),
                ("blackout_dates", models.JSONField(default=list)),
                ("check_at", queues.models.fields.InstantField(db_index=True, null=True)),
                (
                    "queue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="schedule",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StagedChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.PositiveIntegerField()),
                ("stored_items", models.BinaryField()),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="queues.itemgroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReservedReference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.CharField(max_length=128)),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
                (
                    "chunk",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="queues.stagedchunk",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rule",
                    models.CharField(
                        choices=[
                            ("finished", "Finished items"),
                            ("stale", "Stale items"),
                            ("dlqMaxAge", "DLQ max age"),
                            ("dlqMaxEntries", "DLQ max entries"),
                            ("dlqAutoRetry", "DLQ auto-retry"),
                        ],
                        max_length=13,
                    ),
                ),
                ("steps", models.BigIntegerField(default=0)),
                ("version", models.PositiveIntegerField(default=0)),
                ("setting", models.BigIntegerField(default=0)),
                ("event_last", models.BigIntegerField(default=0)),
                ("state", models.CharField(default="", max_length=9)),
                ("after", models.BigIntegerField(default=0)),
                (
                    "after_ended_at",
                    queues.models.fields.InstantField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)
                    ),
                ),
                (
                    "started_at",
                    queues.models.fields.InstantField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)
                    ),
                ),
                (
                    "soonest_at",
                    queues.models.fields.InstantField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)
                    ),
                ),
                ("passed_over", models.BigIntegerField(default=0)),
                ("skipping", models.JSONField(default=dict)),
                (
                    "due_at",
                    queues.models.fields.InstantField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)
                    ),
                ),
                (
                    "news_at",
                    queues.models.fields.InstantField(
                        default=datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc)
                    ),
                ),
                ("ended_at", queues.models.fields.InstantField(null=True)),
                ("skipped", models.JSONField(default=dict)),
                ("error", models.TextField(default="")),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sweeps",
                        to="queues.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("name", models.CharField(max_length=128)),
                (
                    "kind",
                    models.CharField(
                        choices=[("http", "HTTP"), ("python", "Python"), ("command", "Command")],
                        default="http",
                        max_length=8,
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("method", models.CharField(default="POST", max_length=8)),
                ("stored_headers", models.BinaryField(null=True)),
                ("stored_body", models.BinaryField(null=True)),
                ("timeout_ms", models.BigIntegerField(default=300000)),
                ("repeatable", models.BooleanField(default=True)),
                (
                    "exempt",
                    models.BooleanField(
                        default=False, help_text="A superuser saved the URL, so it may be private."
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=1, help_text="Workers reload a trigger when this moves."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deleted_at", models.DateTimeField(editable=False, null=True)),
                (
                    "folder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="triggers",
                        to="queues.folder",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QueueDeletion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=140)),
                ("emptied", models.BooleanField(default=False)),
                ("check_at", queues.models.fields.InstantField()),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
                (
                    "queue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deletion",
                        to="queues.queue",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="queues.queue",
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="queues.trigger",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="queue",
            name="trigger",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="queues",
                to="queues.trigger",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="trigger",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="items",
                to="queues.trigger",
            ),
        ),
        migrations.CreateModel(
            name="AlertRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("ready", "Ready items"),
                            ("oldest-wait", "Oldest wait"),
                            ("failure-rate", "Failure rate"),
                            ("overdue", "Overdue items"),
                            ("no-worker", "No worker"),
                            ("breaker", "Breaker open"),
                        ],
                        max_length=16,
                    ),
                ),
                ("enabled", models.BooleanField()),
                ("threshold", models.BigIntegerField(null=True)),
                ("for_ms", models.BigIntegerField(default=0)),
                ("emails", models.JSONField(default=list)),
                ("stored_webhook_url", models.BinaryField(null=True)),
                (
                    "webhook_format",
                    models.CharField(
                        choices=[("plain", "Plain JSON"), ("slack", "Slack")], default="plain", max_length=8
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alert_rules",
                        to="queues.queue",
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="alert_rules",
                        to="queues.trigger",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                ("slots", models.PositiveIntegerField()),
                ("draining", models.BooleanField(default=False)),
                ("stopped", models.BooleanField(default=False)),
                ("started_at", queues.models.fields.InstantField()),
                ("heartbeat_at", queues.models.fields.InstantField()),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("stopped", False)), fields=["id"], name="worker_running")
                ],
            },
        ),
        migrations.AddField(
            model_name="item",
            name="worker",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="queues.worker",
            ),
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveIntegerField(db_default=1)),
                ("started_at", queues.models.fields.InstantField(null=True)),
                ("ended_at", queues.models.fields.InstantField(null=True)),
                (
                    "review_status",
                    models.CharField(
                        choices=[
                            ("None", "None"),
                            ("InReview", "In review"),
                            ("Verified", "Verified"),
                            ("Retried", "Retried"),
                        ],
                        db_default="None",
                        max_length=8,
                    ),
                ),
                ("stored_error", models.BinaryField(null=True)),
                ("ending", models.CharField(max_length=11)),
                (
                    "performer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="queues.item",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="queues.worker",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="bulkaction",
            index=models.Index(fields=["status", "created_at"], name="bulk_action_by_status"),
        ),
        migrations.AddConstraint(
            model_name="idempotentrequest",
            constraint=models.UniqueConstraint(fields=("user", "key"), name="idempotency_key_once"),
        ),
        migrations.AddIndex(
            model_name="dependency",
            index=models.Index(
                condition=models.Q(("met", False)), fields=["parent"], name="dependency_unmet"
            ),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.UniqueConstraint(fields=("parent", "child"), name="dependency_once"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "folder", "role"), name="membership_once"),
        ),
        migrations.AddIndex(
            model_name="journalentry",
            index=models.Index(fields=["queue", "id"], name="journal_by_queue"),
        ),
        migrations.AddIndex(
            model_name="journalentry",
            index=models.Index(fields=["folder", "id"], name="journal_by_folder"),
        ),
        migrations.AddIndex(
            model_name="itemgroup",
            index=models.Index(condition=models.Q(("behind", True)), fields=["id"], name="group_behind"),
        ),
        migrations.AddIndex(
            model_name="itemgroup",
            index=models.Index(condition=models.Q(("has_news", True)), fields=["id"], name="group_news"),
        ),
        migrations.AddIndex(
            model_name="failuretally",
            index=models.Index(fields=["queue", "cause"], name="tally_by_cause"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["queue", "number"], name="event_in_order"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("next_try_at__isnull", False)),
                fields=["next_try_at"],
                name="delivery_due",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("failures__gt", 0)), fields=["queue"], name="delivery_failing"
            ),
        ),
        migrations.AddConstraint(
            model_name="bucket",
            constraint=models.UniqueConstraint(fields=("queue", "span", "start"), name="bucket_once"),
        ),
        migrations.AddIndex(
            model_name="archive",
            index=models.Index(fields=["queue", "id"], name="archive_by_queue"),
        ),
        migrations.AddIndex(
            model_name="archive",
            index=models.Index(
                condition=models.Q(("draft", True)), fields=["created_at"], name="archive_draft"
            ),
        ),
        migrations.AddIndex(
            model_name="archive",
            index=models.Index(condition=models.Q(("to_seal", True)), fields=["id"], name="archive_to_seal"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)), fields=("queue", "kind"), name="alert_open_once"
            ),
        ),
        migrations.AddIndex(
            model_name="rateclaim",
            index=models.Index(fields=["queue", "at", "after"], name="rate_claim_by_time"),
        ),
        migrations.AddIndex(
            model_name="rateclaim",
            index=models.Index(fields=["queue", "after"], name="rate_claim_by_number"),
        ),
        migrations.AddIndex(
            model_name="reservedreference",
            index=models.Index(fields=["queue", "reference"], name="reference_reserved"),
        ),
        migrations.AddConstraint(
            model_name="sweep",
            constraint=models.UniqueConstraint(fields=("queue", "rule"), name="sweep_once"),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None), ("kind", "http")),
                fields=("folder", "name"),
                name="trigger_name_in_folder",
            ),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "http"), _negated=True), fields=("name",), name="declared_once"
            ),
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(
                condition=models.Q(("wake_at__isnull", False)), fields=["wake_at"], name="queue_awake"
            ),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None)),
                fields=("folder", "name"),
                name="queue_name_in_folder",
            ),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)), fields=("is_default",), name="one_default_queue"
            ),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_compute_default", True)),
                fields=("is_compute_default",),
                name="one_compute_default_queue",
            ),
        ),
        migrations.AddConstraint(
            model_name="alertrule",
            constraint=models.UniqueConstraint(fields=("queue", "kind"), name="alert_rule_once"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("state", "ready")),
                fields=["queue", "lane", "rank", "id"],
                name="item_claim",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["queue", "state", "id"], name="item_by_state"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("group__isnull", False)),
                fields=["group", "state", "id"],
                name="item_by_group",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("state", "delayed")), fields=["queue", "run_at", "id"], name="item_due"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("priority", 0), ("state", "ready")),
                fields=["queue", "id"],
                name="item_prioritized",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("state", "failed")), fields=["queue", "cause", "id"], name="item_by_cause"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("state", "failed")),
                fields=["queue", "ended_at", "id"],
                name="item_by_failure",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("state", "failed")),
                fields=["queue", "review_status", "reviewer", "id"],
                name="item_by_review",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("reference__isnull", False)),
                fields=["reference", "queue"],
                name="item_by_reference",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("dedup_digest__isnull", False)),
                fields=["dedup_digest", "state"],
                name="item_by_dedup_key",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("watched", True)), fields=["queue", "id"], name="item_watched"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "failed"), _negated=True),
                    ("failure_kind__isnull", False),
                    _connector="OR",
                ),
                name="failed_item_has_a_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "active"), _negated=True),
                    ("started_at__isnull", False),
                    _connector="OR",
                ),
                name="active_item_has_started",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("item", "attempt"), name="attempt_once"),
        ),
    ]
