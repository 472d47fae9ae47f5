core_sources += files(
  'mr-action-command.c',
  'mr-action-email.c',
  'mr-action-sql.c',
  'mr-action.c',
  'mr-alert-store.c',
  'mr-alerts.c',
  'mr-attempt.c',
  'mr-condition.c',
  'mr-row.c',
  'mr-run-tables.c',
  'mr-sentry.c',
  'mr-smtp.c',
)
