/* What the types of action share. */
#pragma once

#include "run/alerts/mr-action.h"

typedef struct
{
  const MrProject *project;
  const MrObject *action;
  MrCall call; /* with nothing left out but the condition, and the parameters as its row */
  const MrRunOptions *options;
  GCancellable *cancellable;
  GPtrArray *secrets; /* all that was read from the environment */
} MrAttempt;

/* How a value is written into a template. */
typedef enum
{
  MR_FILL_TEXT,
  MR_FILL_URL,
  MR_FILL_JSON,
} MrFill;

/* Returns: (transfer full): @template, filled in. What is filled in is not read again. */
char *mr_attempt_fill (MrAttempt *self, const char *template, MrFill how, GError **error);
/* The same for a property, as text. Where that is unset, @out_text gets NULL. */
gboolean mr_attempt_read (MrAttempt *self, const char *property, char **out_text, GError **error);
/* The same for the absolute path of its certificate. */
gboolean mr_attempt_read_certificate (MrAttempt *self, char **out_path, GError **error);
/* Returns: (transfer full): the call, as a JSON object. */
char *mr_attempt_to_json (const MrAttempt *self);

gboolean mr_attempt_command (MrAttempt *self, GError **error);
gboolean mr_attempt_email (MrAttempt *self, GError **error);
gboolean mr_attempt_sql (MrAttempt *self, GError **error);
