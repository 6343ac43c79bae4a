import queues.models.fields
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('creator', models.CharField(max_length=150)),
                ('batch_size', models.PositiveIntegerField(default=1)),
                ('stored_settings', models.BinaryField()),
                ('archived', models.BooleanField(default=False)),
                ('deleted_at', queues.models.fields.InstantField(null=True)),
                ('file_name', models.CharField(max_length=255)),
                ('file_digest', models.CharField(db_index=True, max_length=64)),
                ('stored_headers', models.BinaryField(null=True)),
                ('stored_file_url', models.BinaryField(null=True)),
                ('upload_uuid', models.UUIDField(null=True, unique=True)),
                ('reader', models.CharField(blank=True, choices=[('', 'Nobody'), ('request', 'Request'), ('background', 'Background')], max_length=10)),
                ('lease_until', queues.models.fields.InstantField()),
                ('readings', models.PositiveIntegerField(default=0)),
                ('broken_readings', models.PositiveIntegerField(default=0)),
                ('entries_read', models.BigIntegerField(default=0)),
                ('read_fraction', models.FloatField(default=0)),
                ('rows', models.BigIntegerField(default=0)),
                ('rows_skipped', models.BigIntegerField(default=0)),
                ('cut_at_line', models.BigIntegerField(null=True)),
                ('stored_error', models.BinaryField(null=True)),
                ('reported_totals', models.JSONField(null=True)),
                ('unreported_since', queues.models.fields.InstantField(null=True)),
                ('update_due_at', queues.models.fields.InstantField(null=True)),
                ('on_done_key', models.CharField(blank=True, max_length=36)),
            ],
            options={
                'verbose_name_plural': 'batches',
            },
        ),
        migrations.CreateModel(
            name='SkippedRows',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stored_rows', models.BinaryField()),
            ],
            options={
                'verbose_name_plural': 'skipped rows',
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ('name', models.CharField(max_length=255)),
                ('size', models.BigIntegerField()),
                ('digest', models.CharField(max_length=64)),
                ('path', models.CharField(max_length=64, unique=True)),
                ('created_at', queues.models.fields.InstantField(db_index=True)),
            ],
        ),
    ]
