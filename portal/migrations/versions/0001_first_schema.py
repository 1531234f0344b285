"""The first schema, and the default System Preferences."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "account",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("username_key", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column(
            "role",
            sa.Enum(
                "worker",
                "manager",
                "admin",
                name="role",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("is_active", sa.Boolean(), nullable=False),
        sa.Column("is_tester", sa.Boolean(), nullable=False),
        sa.Column("time_zone", sa.Text(), nullable=True),
        sa.Column("locale", sa.Text(), nullable=True),
        sa.Column(
            "theme",
            sa.Enum(
                "system", "light", "dark", name="theme", native_enum=False, create_constraint=True, length=20
            ),
            server_default="system",
            nullable=False,
        ),
        sa.Column("unread_messages", sa.Integer(), server_default="0", nullable=False),
        sa.Column("login_stamp", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.CheckConstraint("unread_messages >= 0", name=op.f("ck_account_unread_messages")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_account")),
        sa.UniqueConstraint("username_key", name=op.f("uq_account_username_key")),
    )
    op.create_table(
        "answer_draft",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("typed_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_answer_draft")),
    )
    op.create_table(
        "audit_entry",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("actor_key", sa.Text(), nullable=False),
        sa.Column(
            "door",
            sa.Enum(
                "page",
                "command",
                "api",
                "program",
                name="door",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column(
            "topic",
            sa.Enum(
                "task",
                "campaign",
                "rule",
                "preferences",
                "user",
                "review",
                "bonus",
                "hit",
                "qualification",
                name="topic",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("subject_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("what", sa.Text(), nullable=False),
        sa.Column("old", sa.Text(), nullable=True),
        sa.Column("new", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_entry")),
    )
    op.create_index(op.f("ix_audit_entry_actor_key_id"), "audit_entry", ["actor_key", "id"], unique=False)
    op.create_index(
        op.f("ix_audit_entry_actor_key_topic_id"), "audit_entry", ["actor_key", "topic", "id"], unique=False
    )
    op.create_index(op.f("ix_audit_entry_topic_id"), "audit_entry", ["topic", "id"], unique=False)
    op.create_index(
        op.f("ix_audit_entry_topic_subject_id_id"), "audit_entry", ["topic", "subject_id", "id"], unique=False
    )
    op.create_table(
        "lookup_timing",
        sa.Column("up_to_microseconds", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("lookups", sa.BigInteger(), nullable=False),
        sa.Column("microseconds", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("up_to_microseconds", name=op.f("pk_lookup_timing")),
    )
    op.create_table(
        "qualification",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("keywords", sa.Text(), server_default="", nullable=False),
        sa.Column("words", sa.Text(), server_default="", nullable=False),
        sa.Column("is_active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("deleted_at", sa.DateTime(), nullable=True),
        sa.CheckConstraint(
            "(name_key IS NULL) = (deleted_at IS NOT NULL)", name=op.f("ck_qualification_deleted")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_qualification")),
        sa.UniqueConstraint("name_key", name=op.f("uq_qualification_name_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "request_token",
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("used_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("purpose", "token", name=op.f("pk_request_token")),
    )
    op.create_index(op.f("ix_request_token_used_at"), "request_token", ["used_at"], unique=False)
    op.create_table(
        "rule",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rule")),
        sa.UniqueConstraint("name_key", name=op.f("uq_rule_name_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runner",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("runs_on", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_runner")),
    )
    op.create_table(
        "shared_secret",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_shared_secret")),
    )
    op.create_table(
        "api_key",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("used_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name=op.f("fk_api_key_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_key")),
    )
    op.create_index(op.f("ix_api_key_user_id"), "api_key", ["user_id"], unique=False)
    op.create_table(
        "campaign",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("auto_approve_after", sa.Integer(), nullable=True),
        sa.Column("overrides_rule", sa.Boolean(), nullable=False),
        sa.Column("rule_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.CheckConstraint("auto_approve_after >= 0", name=op.f("ck_campaign_auto_approve_after")),
        sa.CheckConstraint(
            "overrides_rule OR rule_id IS NULL", name=op.f("ck_campaign_rule_only_if_overriding")
        ),
        sa.ForeignKeyConstraint(["rule_id"], ["rule.id"], name=op.f("fk_campaign_rule_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_campaign")),
        sa.UniqueConstraint("name_key", name=op.f("uq_campaign_name_key")),
    )
    op.create_table(
        "message",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=False),
        sa.Column("read_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_message_worker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_message")),
    )
    op.create_index(op.f("ix_message_worker_id_id"), "message", ["worker_id", "id"], unique=False)
    op.create_table(
        "preferences",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("production_rule_id", sa.Integer(), nullable=True),
        sa.Column("development_rule_id", sa.Integer(), nullable=True),
        sa.Column(
            "lookup_strategy",
            sa.Enum(
                "ordered",
                "slow-ordered",
                "fast-unordered",
                name="strategy",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("sort_interval_ms", sa.Integer(), nullable=False),
        sa.Column("cool_down_seconds", sa.Integer(), nullable=False),
        sa.CheckConstraint("cool_down_seconds >= 0", name=op.f("ck_preferences_cool_down")),
        sa.CheckConstraint("id = 1", name=op.f("ck_preferences_one_row")),
        sa.CheckConstraint("sort_interval_ms > 0", name=op.f("ck_preferences_sort_interval")),
        sa.ForeignKeyConstraint(
            ["development_rule_id"], ["rule.id"], name=op.f("fk_preferences_development_rule_id")
        ),
        sa.ForeignKeyConstraint(
            ["production_rule_id"], ["rule.id"], name=op.f("fk_preferences_production_rule_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_preferences")),
    )
    op.create_table(
        "qualification_grant",
        sa.Column("qualification_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("score", sa.Integer(), nullable=False),
        sa.Column("granted_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["qualification_id"],
            ["qualification.id"],
            name=op.f("fk_qualification_grant_qualification_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_qualification_grant_worker_id")),
        sa.PrimaryKeyConstraint("qualification_id", "worker_id", name=op.f("pk_qualification_grant")),
    )
    op.create_index(
        op.f("ix_qualification_grant_worker_id"), "qualification_grant", ["worker_id"], unique=False
    )
    op.create_table(
        "qualification_revocation",
        sa.Column("qualification_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("score", sa.Integer(), nullable=False),
        sa.Column("granted_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["qualification_id"],
            ["qualification.id"],
            name=op.f("fk_qualification_revocation_qualification_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["worker_id"], ["account.id"], name=op.f("fk_qualification_revocation_worker_id")
        ),
        sa.PrimaryKeyConstraint("qualification_id", "worker_id", name=op.f("pk_qualification_revocation")),
    )
    op.create_table(
        "rule_version",
        sa.Column("rule_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("author_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.CheckConstraint("language IN ('mvel', 'groovy')", name=op.f("ck_rule_version_language")),
        sa.ForeignKeyConstraint(["author_id"], ["account.id"], name=op.f("fk_rule_version_author_id")),
        sa.ForeignKeyConstraint(
            ["rule_id"], ["rule.id"], name=op.f("fk_rule_version_rule_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("rule_id", "number", name=op.f("pk_rule_version")),
    )
    op.create_table(
        "block",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("blocked_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaign.id"], name=op.f("fk_block_campaign_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_block_worker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_block")),
        sa.UniqueConstraint("worker_id", "campaign_id", name=op.f("uq_block_worker_id_campaign_id")),
    )
    op.create_index(
        "uq_block_site",
        "block",
        ["worker_id"],
        unique=True,
        sqlite_where=sa.text("campaign_id IS NULL"),
        postgresql_where=sa.text("campaign_id IS NULL"),
    )
    op.create_table(
        "field_choice",
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("compared", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaign.id"], name=op.f("fk_field_choice_campaign_id")),
        sa.PrimaryKeyConstraint("campaign_id", name=op.f("pk_field_choice")),
    )
    op.create_table(
        "hit_type",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column(
            "environment",
            sa.Enum(
                "production",
                "development",
                name="environment",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("dynamic", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaign.id"], name=op.f("fk_hit_type_campaign_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_hit_type")),
        sa.UniqueConstraint(
            "campaign_id", "environment", "dynamic", name=op.f("uq_hit_type_campaign_id_environment_dynamic")
        ),
    )
    op.create_table(
        "requirement",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column(
            "measure",
            sa.Enum(
                "qualification",
                "approval-rate",
                "mturk-approval-rate",
                "number-approved",
                "locale",
                name="measure",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("qualification_id", sa.Integer(), nullable=True),
        sa.Column(
            "comparator",
            sa.Enum(
                "Exists",
                "DoesNotExist",
                "GreaterThanOrEqualTo",
                "GreaterThan",
                "LessThanOrEqualTo",
                "LessThan",
                "EqualTo",
                "NotEqualTo",
                "In",
                "NotIn",
                name="comparator",
                native_enum=False,
                create_constraint=True,
            ),
            nullable=False,
        ),
        sa.Column("numbers", sa.JSON(), nullable=False),
        sa.Column("locales", sa.JSON(), nullable=False),
        sa.Column(
            "guards",
            sa.Enum(
                "discover",
                "preview",
                "accept",
                name="guard",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.CheckConstraint(
            "(measure = 'qualification') = (qualification_id IS NOT NULL)",
            name=op.f("ck_requirement_qualification"),
        ),
        sa.CheckConstraint(
            "measure IN ('qualification', 'locale') OR comparator NOT IN ('Exists', 'DoesNotExist')",
            name=op.f("ck_requirement_compares"),
        ),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaign.id"], name=op.f("fk_requirement_campaign_id")),
        sa.ForeignKeyConstraint(
            ["qualification_id"], ["qualification.id"], name=op.f("fk_requirement_qualification_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_requirement")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_requirement_campaign_id"), "requirement", ["campaign_id"], unique=False)
    op.create_index(
        op.f("ix_requirement_qualification_id"), "requirement", ["qualification_id"], unique=False
    )
    op.create_table(
        "template_version",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("html", sa.Text(), nullable=False),
        sa.Column("raw_cells", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id"], ["campaign.id"], name=op.f("fk_template_version_campaign_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_template_version")),
        sa.UniqueConstraint("campaign_id", "number", name=op.f("uq_template_version_campaign_id_number")),
    )
    op.create_table(
        "activity",
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("answers", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("first_second", sa.Integer(), nullable=False),
        sa.Column("last_second", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_activity_hit_type_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_activity_worker_id")),
        sa.PrimaryKeyConstraint("hour", "hit_type_id", "worker_id", name=op.f("pk_activity")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "api_hit_type",
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("keywords", sa.Text(), nullable=False),
        sa.Column("reward", sa.Integer(), nullable=False),
        sa.Column("time_allotted", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_api_hit_type_hit_type_id")),
        sa.PrimaryKeyConstraint("hit_type_id", name=op.f("pk_api_hit_type")),
        sa.UniqueConstraint("digest", name=op.f("uq_api_hit_type_digest")),
    )
    op.create_table(
        "manual_task",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "status",
            sa.Enum(
                "loading",
                "discarded",
                "draft",
                "running",
                "paused",
                "stopped",
                "completed",
                name="taskstatus",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("max_assignments", sa.Integer(), nullable=False),
        sa.Column("time_allotted", sa.Integer(), nullable=False),
        sa.Column("reward", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("attributes", sa.JSON(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("hit_count", sa.Integer(), nullable=False),
        sa.Column("extra_assignments", sa.BigInteger(), nullable=False),
        sa.Column("expired_slots", sa.BigInteger(), nullable=False),
        sa.Column("standing_for", sa.Text(), nullable=True),
        sa.Column("layout_id", sa.Integer(), nullable=True),
        sa.Column("approve_up_to", sa.DateTime(), nullable=True),
        sa.Column("approver_id", sa.Integer(), nullable=True),
        sa.Column("frozen_template_id", sa.Integer(), nullable=True),
        sa.Column("sort_order", sa.BigInteger(), nullable=False),
        sa.Column(
            "hit_order",
            sa.Enum(
                "level",
                "ranked",
                "stale",
                name="hitorder",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("sorted_as", sa.Text(), nullable=True),
        sa.Column("loading_at", sa.DateTime(), nullable=False),
        sa.Column("created_by_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("posted_at", sa.DateTime(), nullable=True),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.CheckConstraint(
            "(status IN ('loading', 'discarded', 'draft')) = (posted_at IS NULL)",
            name=op.f("ck_manual_task_posted_at"),
        ),
        sa.CheckConstraint(
            "expires_at IS NULL OR standing_for IS NULL", name=op.f("ck_manual_task_standing_expiry")
        ),
        sa.CheckConstraint(
            "layout_id IS NULL OR standing_for IS NOT NULL", name=op.f("ck_manual_task_layout")
        ),
        sa.CheckConstraint("max_assignments >= 1", name=op.f("ck_manual_task_max_assignments")),
        sa.CheckConstraint("priority IN (0, 25, 50, 75, 100)", name=op.f("ck_manual_task_priority")),
        sa.CheckConstraint("reward >= 0", name=op.f("ck_manual_task_reward")),
        sa.CheckConstraint("time_allotted >= 1", name=op.f("ck_manual_task_time_allotted")),
        sa.ForeignKeyConstraint(["approver_id"], ["account.id"], name=op.f("fk_manual_task_approver_id")),
        sa.ForeignKeyConstraint(["created_by_id"], ["account.id"], name=op.f("fk_manual_task_created_by_id")),
        sa.ForeignKeyConstraint(
            ["frozen_template_id"], ["template_version.id"], name=op.f("fk_manual_task_frozen_template_id")
        ),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_manual_task_hit_type_id")),
        sa.ForeignKeyConstraint(["layout_id"], ["campaign.id"], name=op.f("fk_manual_task_layout_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_manual_task")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_manual_task_hit_type_id_status"), "manual_task", ["hit_type_id", "status"], unique=False
    )
    op.create_index(
        op.f("ix_manual_task_status_hit_type_id"), "manual_task", ["status", "hit_type_id"], unique=False
    )
    op.create_index(
        "uq_manual_task_standing",
        "manual_task",
        ["hit_type_id", "standing_for"],
        unique=True,
        sqlite_where=sa.text("standing_for IS NOT NULL AND status != 'stopped'"),
        postgresql_where=sa.text("standing_for IS NOT NULL AND status != 'stopped'"),
    )
    op.create_table(
        "sort_run",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("rule_name", sa.Text(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("duration_ms", sa.Integer(), nullable=False),
        sa.Column(
            "outcome",
            sa.Enum(
                "sorted",
                "unchanged",
                "failed",
                name="outcome",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("hit_count", sa.Integer(), nullable=False),
        sa.Column("rows_written", sa.Integer(), nullable=False),
        sa.Column("fault_count", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("first_hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("second_hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_sort_run_hit_type_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sort_run")),
    )
    op.create_index(op.f("ix_sort_run_hit_type_id"), "sort_run", ["hit_type_id"], unique=False)
    op.create_table(
        "sort_state",
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("requested", sa.BigInteger(), nullable=False),
        sa.Column("handled", sa.BigInteger(), nullable=False),
        sa.Column("last_run_at", sa.DateTime(), nullable=True),
        sa.Column("needs_long", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("nudged_until", sa.DateTime(), nullable=True),
        sa.Column("lease_token", sa.Text(), nullable=True),
        sa.Column("lease_until", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_sort_state_hit_type_id")),
        sa.PrimaryKeyConstraint("hit_type_id", name=op.f("pk_sort_state")),
    )
    op.create_table(
        "answer_change",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_answer_change_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_answer_change")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_answer_change_task_id_id"), "answer_change", ["task_id", "id"], unique=False)
    op.create_table(
        "bookmark",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("sort_order", sa.BigInteger(), nullable=False),
        sa.Column("negated_submitted", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("first_deadline", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_bookmark_task_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_bookmark_worker_id")),
        sa.PrimaryKeyConstraint("task_id", "worker_id", name=op.f("pk_bookmark")),
    )
    op.create_table(
        "earning",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("approved", sa.Integer(), nullable=False),
        sa.Column("rewards", sa.BigInteger(), nullable=False),
        sa.Column("bonuses", sa.BigInteger(), nullable=False),
        sa.CheckConstraint("approved >= 0", name=op.f("ck_earning_approved")),
        sa.CheckConstraint("rewards = 0 OR (rewards > 0 AND approved > 0)", name=op.f("ck_earning_rewards")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_earning_task_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_earning_worker_id")),
        sa.PrimaryKeyConstraint("day", "task_id", "worker_id", name=op.f("pk_earning")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_earning_worker_id_day"), "earning", ["worker_id", "day"], unique=False)
    op.create_table(
        "field_sum",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.JSON(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("disputed", sa.Integer(), nullable=False),
        sa.Column("filled", sa.BigInteger(), nullable=False),
        sa.Column("outvoted", sa.BigInteger(), nullable=False),
        sa.Column("squares", sa.BigInteger(), nullable=False),
        sa.Column("unlike", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_field_sum_task_id")),
        sa.PrimaryKeyConstraint("task_id", "digest", name=op.f("pk_field_sum")),
    )
    op.create_table(
        "hit",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("sort_order", sa.BigInteger(), nullable=False),
        sa.Column("negated_submitted", sa.Integer(), nullable=False),
        sa.Column("open_slots", sa.Integer(), nullable=False),
        sa.Column("prioritized", sa.Boolean(), nullable=False),
        sa.Column("extra_assignments", sa.Integer(), server_default="0", nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("expired_slots", sa.Integer(), server_default="0", nullable=False),
        sa.CheckConstraint(
            "expired_slots = 0 OR (expired_slots > 0 AND expires_at IS NOT NULL)",
            name=op.f("ck_hit_expired_slots"),
        ),
        sa.CheckConstraint("extra_assignments >= 0", name=op.f("ck_hit_extra_assignments")),
        sa.CheckConstraint("negated_submitted <= 0", name=op.f("ck_hit_submitted")),
        sa.CheckConstraint("open_slots >= 0", name=op.f("ck_hit_open_slots")),
        sa.CheckConstraint("prioritized = (negated_submitted < 0)", name=op.f("ck_hit_prioritized")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_hit_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_hit")),
    )
    op.create_index(
        "ix_hit_expiry",
        "hit",
        ["expires_at"],
        unique=False,
        sqlite_where=sa.text("open_slots > 0 AND expires_at IS NOT NULL"),
        postgresql_where=sa.text("open_slots > 0 AND expires_at IS NOT NULL"),
    )
    op.create_index(
        "ix_hit_prioritized",
        "hit",
        ["task_id", "prioritized"],
        unique=False,
        sqlite_where=sa.text("open_slots > 0"),
        postgresql_where=sa.text("open_slots > 0"),
    )
    op.create_index(
        "ix_hit_queue",
        "hit",
        ["task_id", "sort_order", "negated_submitted", "line"],
        unique=False,
        sqlite_where=sa.text("open_slots > 0"),
        postgresql_where=sa.text("open_slots > 0"),
    )
    op.create_index(op.f("ix_hit_task_id_id"), "hit", ["task_id", "id"], unique=False)
    op.create_table(
        "media_file",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("pages", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["task_id"], ["manual_task.id"], name=op.f("fk_media_file_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_media_file")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_media_file_task_id"), "media_file", ["task_id"], unique=False)
    op.create_table(
        "row_sketch",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("hashes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["task_id"], ["manual_task.id"], name=op.f("fk_row_sketch_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_row_sketch")),
    )
    op.create_table(
        "tally",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("answered", sa.Integer(), nullable=False),
        sa.Column("approved", sa.Integer(), server_default="0", nullable=False),
        sa.Column("rejected", sa.Integer(), server_default="0", nullable=False),
        sa.Column("late", sa.Integer(), nullable=False),
        sa.Column("given_up", sa.Integer(), nullable=False),
        sa.Column("skipped", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_tally_task_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_tally_worker_id")),
        sa.PrimaryKeyConstraint("task_id", "worker_id", name=op.f("pk_tally")),
    )
    op.create_index(op.f("ix_tally_worker_id"), "tally", ["worker_id"], unique=False)
    op.create_table(
        "task_agreement",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("recount_after", sa.BigInteger(), nullable=True),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_task_agreement_task_id")),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_task_agreement")),
    )
    op.create_table(
        "upload",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("encoding", sa.Text(), nullable=False),
        sa.Column("pasted", sa.Boolean(), nullable=False),
        sa.Column("media", sa.JSON(), nullable=False),
        sa.Column("is_large", sa.Boolean(), nullable=False),
        sa.Column("sheets", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("sheet", sa.Text(), nullable=True),
        sa.Column(
            "status",
            sa.Enum(
                "receiving",
                "pending",
                "loaded",
                "refused",
                "cancelled",
                name="uploadstatus",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("rows_loaded", sa.Integer(), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("task_id", sa.Integer(), nullable=True),
        sa.Column("created_by_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("nudged_until", sa.DateTime(), nullable=True),
        sa.Column("lease_token", sa.Text(), nullable=True),
        sa.Column("lease_until", sa.DateTime(), nullable=True),
        sa.CheckConstraint("(status = 'refused') = (error IS NOT NULL)", name=op.f("ck_upload_error")),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaign.id"], name=op.f("fk_upload_campaign_id")),
        sa.ForeignKeyConstraint(["created_by_id"], ["account.id"], name=op.f("fk_upload_created_by_id")),
        sa.ForeignKeyConstraint(
            ["task_id"], ["manual_task.id"], name=op.f("fk_upload_task_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_upload")),
    )
    op.create_index(op.f("ix_upload_status"), "upload", ["status"], unique=False)
    op.create_table(
        "value_count",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("answers", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_value_count_task_id")),
        sa.PrimaryKeyConstraint("task_id", "digest", name=op.f("pk_value_count")),
    )
    op.create_table(
        "worker_sum",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("others", sa.BigInteger(), nullable=False),
        sa.Column("differences", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_worker_sum_task_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_worker_sum_worker_id")),
        sa.PrimaryKeyConstraint("task_id", "worker_id", name=op.f("pk_worker_sum")),
    )
    op.create_table(
        "assignment",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column(
            "status",
            sa.Enum(
                "SKIPPED",
                "ACCEPTED",
                "RETURNED",
                "ABANDONED",
                "SUBMITTED",
                "LATE",
                "APPROVED",
                "REJECTED",
                name="status",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("template_id", sa.Integer(), nullable=False),
        sa.Column("accepts_next", sa.Boolean(), nullable=False),
        sa.Column("follows_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=True),
        sa.Column("submitted_at", sa.DateTime(), nullable=True),
        sa.Column("answer", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("revision", sa.Integer(), server_default="0", nullable=False),
        sa.Column("reviewed_at", sa.DateTime(), nullable=True),
        sa.Column("reviewer_id", sa.Integer(), nullable=True),
        sa.Column("feedback", sa.Text(), nullable=True),
        sa.CheckConstraint("(status = 'SKIPPED') = (deadline IS NULL)", name=op.f("ck_assignment_deadline")),
        sa.CheckConstraint(
            "(status IN ('APPROVED', 'REJECTED')) = (reviewed_at IS NOT NULL)",
            name=op.f("ck_assignment_reviewed_at"),
        ),
        sa.CheckConstraint(
            "(status IN ('SUBMITTED', 'APPROVED', 'REJECTED', 'LATE')) = (answer IS NOT NULL)",
            name=op.f("ck_assignment_answer"),
        ),
        sa.ForeignKeyConstraint(["follows_id"], ["assignment.id"], name=op.f("fk_assignment_follows_id")),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_assignment_hit_id")),
        sa.ForeignKeyConstraint(["reviewer_id"], ["account.id"], name=op.f("fk_assignment_reviewer_id")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_assignment_task_id")),
        sa.ForeignKeyConstraint(
            ["template_id"], ["template_version.id"], name=op.f("fk_assignment_template_id")
        ),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_assignment_worker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assignment")),
        sa.UniqueConstraint("follows_id", name=op.f("uq_assignment_follows_id")),
        sa.UniqueConstraint("token", name=op.f("uq_assignment_token")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_assignment_answers",
        "assignment",
        ["task_id", "submitted_at", "id"],
        unique=False,
        sqlite_where=sa.text("status IN ('SUBMITTED', 'APPROVED', 'REJECTED')"),
        postgresql_where=sa.text("status IN ('SUBMITTED', 'APPROVED', 'REJECTED')"),
    )
    op.create_index(
        "ix_assignment_deadline",
        "assignment",
        ["deadline"],
        unique=False,
        sqlite_where=sa.text("status IN ('ACCEPTED')"),
        postgresql_where=sa.text("status IN ('ACCEPTED')"),
    )
    op.create_index(
        "ix_assignment_history",
        "assignment",
        ["worker_id", "id"],
        unique=False,
        sqlite_where=sa.text(
            "status IN ('ACCEPTED', 'SUBMITTED', 'APPROVED', 'REJECTED', 'RETURNED', 'ABANDONED', 'LATE')"
        ),
        postgresql_where=sa.text(
            "status IN ('ACCEPTED', 'SUBMITTED', 'APPROVED', 'REJECTED', 'RETURNED', 'ABANDONED', 'LATE')"
        ),
    )
    op.create_index(
        op.f("ix_assignment_hit_id_worker_id"), "assignment", ["hit_id", "worker_id"], unique=False
    )
    op.create_index(
        "ix_assignment_review",
        "assignment",
        ["task_id", "status", "submitted_at", "id"],
        unique=False,
        sqlite_where=sa.text("status IN ('SUBMITTED', 'APPROVED', 'REJECTED')"),
        postgresql_where=sa.text("status IN ('SUBMITTED', 'APPROVED', 'REJECTED')"),
    )
    op.create_index(
        op.f("ix_assignment_task_id_status_hit_id"),
        "assignment",
        ["task_id", "status", "hit_id"],
        unique=False,
    )
    op.create_index(
        "ix_assignment_worker",
        "assignment",
        ["worker_id", "status", "task_id", "submitted_at", "id"],
        unique=False,
    )
    op.create_index(
        "uq_assignment_exclusive",
        "assignment",
        ["hit_id", "worker_id"],
        unique=True,
        sqlite_where=sa.text("status IN ('SKIPPED', 'ACCEPTED', 'SUBMITTED', 'APPROVED', 'REJECTED')"),
        postgresql_where=sa.text("status IN ('SKIPPED', 'ACCEPTED', 'SUBMITTED', 'APPROVED', 'REJECTED')"),
    )
    op.create_table(
        "hit_agreement",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "verdict",
            sa.Enum(
                "disputed",
                "majority",
                "unanimous",
                "settled",
                "single",
                "unanswered",
                name="verdict",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("part", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_hit_agreement_hit_id")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_hit_agreement_task_id")),
        sa.PrimaryKeyConstraint("task_id", "hit_id", name=op.f("pk_hit_agreement")),
    )
    op.create_index(op.f("ix_hit_agreement_hit_id"), "hit_agreement", ["hit_id"], unique=False)
    op.create_index(
        op.f("ix_hit_agreement_task_id_verdict_hit_id"),
        "hit_agreement",
        ["task_id", "verdict", "hit_id"],
        unique=False,
    )
    op.create_table(
        "hit_input",
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("cells", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_hit_input_hit_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("hit_id", name=op.f("pk_hit_input")),
    )
    op.create_table(
        "media_chunk",
        sa.Column("file_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["file_id"], ["media_file.id"], name=op.f("fk_media_chunk_file_id")),
        sa.PrimaryKeyConstraint("file_id", "position", name=op.f("pk_media_chunk")),
    )
    op.create_table(
        "media_name",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("file_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["file_id"], ["media_file.id"], name=op.f("fk_media_name_file_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_media_name_task_id")),
        sa.PrimaryKeyConstraint("task_id", "name", name=op.f("pk_media_name")),
    )
    op.create_index(op.f("ix_media_name_file_id"), "media_name", ["file_id"], unique=False)
    op.create_table(
        "preview_hold",
        sa.Column("hit_type_id", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_preview_hold_hit_id")),
        sa.ForeignKeyConstraint(["hit_type_id"], ["hit_type.id"], name=op.f("fk_preview_hold_hit_type_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_preview_hold_worker_id")),
        sa.PrimaryKeyConstraint("hit_type_id", "worker_id", name=op.f("pk_preview_hold")),
    )
    op.create_index(op.f("ix_preview_hold_hit_id"), "preview_hold", ["hit_id"], unique=False)
    op.create_table(
        "report",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column(
            "problem",
            sa.Enum(
                "display",
                "data",
                "instructions",
                "submit",
                "other",
                name="problem",
                native_enum=False,
                create_constraint=True,
                length=20,
            ),
            nullable=False,
        ),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.Column("closed_by_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["closed_by_id"], ["account.id"], name=op.f("fk_report_closed_by_id")),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_report_hit_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_report_worker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_report")),
    )
    op.create_index(
        "ix_report_closed",
        "report",
        ["closed_at", "id"],
        unique=False,
        sqlite_where=sa.text("closed_at IS NOT NULL"),
        postgresql_where=sa.text("closed_at IS NOT NULL"),
    )
    op.create_index(op.f("ix_report_hit_id"), "report", ["hit_id"], unique=False)
    op.create_index(
        "ix_report_open",
        "report",
        ["id"],
        unique=False,
        sqlite_where=sa.text("closed_at IS NULL"),
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_table(
        "settlement",
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("settled_by", sa.Text(), nullable=False),
        sa.Column("settled_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_settlement_hit_id")),
        sa.PrimaryKeyConstraint("hit_id", name=op.f("pk_settlement")),
    )
    op.create_table(
        "single_hit",
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("lifetime", sa.Integer(), nullable=False),
        sa.Column("annotation", sa.Text(), nullable=False),
        sa.Column("is_reviewing", sa.Boolean(), nullable=False),
        sa.Column("disposed_at", sa.DateTime(), nullable=True),
        sa.Column("question", sa.Text(), nullable=True),
        sa.CheckConstraint("lifetime >= 1", name=op.f("ck_single_hit_lifetime")),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_single_hit_hit_id")),
        sa.PrimaryKeyConstraint("hit_id", name=op.f("pk_single_hit")),
    )
    op.create_index(
        "ix_single_hit_listed",
        "single_hit",
        ["hit_id"],
        unique=False,
        sqlite_where=sa.text("disposed_at IS NULL"),
        postgresql_where=sa.text("disposed_at IS NULL"),
    )
    op.create_table(
        "sort_fault",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("seen", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_sort_fault_hit_id")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_sort_fault_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sort_fault")),
    )
    op.create_index(op.f("ix_sort_fault_hit_id"), "sort_fault", ["hit_id"], unique=False)
    op.create_index(op.f("ix_sort_fault_task_id"), "sort_fault", ["task_id"], unique=False)
    op.create_table(
        "stray",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_stray_hit_id")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_stray_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stray")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_stray_hit_id"), "stray", ["hit_id"], unique=False)
    op.create_index(op.f("ix_stray_task_id"), "stray", ["task_id"], unique=False)
    op.create_table(
        "upload_chunk",
        sa.Column("upload_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["upload_id"], ["upload.id"], name=op.f("fk_upload_chunk_upload_id")),
        sa.PrimaryKeyConstraint("upload_id", "number", name=op.f("pk_upload_chunk")),
    )
    op.create_table(
        "bonus",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("assignment_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("hit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("amount", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("granted_at", sa.DateTime(), nullable=False),
        sa.Column("withdrawn_at", sa.DateTime(), nullable=True),
        sa.CheckConstraint("reason != ''", name=op.f("ck_bonus_reason")),
        sa.CheckConstraint("amount > 0", name=op.f("ck_bonus_amount")),
        sa.CheckConstraint("withdrawn_at >= granted_at", name=op.f("ck_bonus_withdrawn_at")),
        sa.ForeignKeyConstraint(["assignment_id"], ["assignment.id"], name=op.f("fk_bonus_assignment_id")),
        sa.ForeignKeyConstraint(["hit_id"], ["hit.id"], name=op.f("fk_bonus_hit_id")),
        sa.ForeignKeyConstraint(["task_id"], ["manual_task.id"], name=op.f("fk_bonus_task_id")),
        sa.ForeignKeyConstraint(["worker_id"], ["account.id"], name=op.f("fk_bonus_worker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bonus")),
        sa.UniqueConstraint("assignment_id", "number", name=op.f("uq_bonus_assignment_id_number")),
    )
    op.create_index(op.f("ix_bonus_hit_id_id"), "bonus", ["hit_id", "id"], unique=False)
    op.create_index(op.f("ix_bonus_worker_id_id"), "bonus", ["worker_id", "id"], unique=False)
    op.create_table(
        "correction",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("assignment_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=True),
        sa.Column("earlier_answer", sa.JSON(none_as_null=True), nullable=True),
        sa.CheckConstraint(
            "(sent_at IS NULL) = (earlier_answer IS NULL)", name=op.f("ck_correction_earlier_answer")
        ),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignment.id"], name=op.f("fk_correction_assignment_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_correction")),
        sa.UniqueConstraint("assignment_id", "revision", name=op.f("uq_correction_assignment_id_revision")),
        sa.UniqueConstraint("token", name=op.f("uq_correction_token")),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO preferences (id, lookup_strategy, sort_interval_ms, cool_down_seconds) "
        "VALUES (1, 'ordered', 120000, 0)"
    )
