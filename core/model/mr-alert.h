/* Conditions and actions, as far as the design goes. Both are plain objects with properties.
 *
 * Some properties of an action are templates. In those, {name} stands for a parameter and ${NAME}
 * for an environment variable. */
#pragma once

#include "model/mr-object.h"

/* In the order of the choices of the property "type". */
typedef enum
{
  MR_ACTION_WEBHOOK,  /* url, token, body, certificate */
  MR_ACTION_COMMAND,  /* command */
  MR_ACTION_EMAIL,    /* url, user, password, from, to, subject, body, certificate */
  MR_ACTION_SQL,      /* connection, sql */
  MR_ACTION_WORKFLOW, /* workflow */
} MrActionType;

extern const MrPropertySpec mr_condition_specs[];
extern const MrPropertySpec mr_action_specs[];

MrActionType mr_action_get_type (const MrObject *self);
/* Whether @property means anything for the type of @self. Editors hide the others. */
gboolean mr_action_uses (const MrObject *self, const char *property);
/* Fails on a secret, without repeating it, and on a parameter where it would be more than data. An
 * action that is only unfinished passes. */
gboolean mr_action_check_safe (const MrObject *self, GError **error);
/* The same, and fails if a property that its type needs is unset. */
gboolean mr_action_check_complete (const MrObject *self, GError **error);
/* Returns: (transfer full): the words of its command, each a template. */
GStrv mr_action_dup_words (const MrObject *self, GError **error);

/* Finds the first {name} or ${NAME} in @text. Returns: (nullable): its start. @out_name gets
 * (transfer full) the name, and @out_rest what follows the brace. */
const char *mr_placeholder_find (const char *text, char **out_name, const char **out_rest);

/* Returns: (nullable): the query of the ready-made condition "failed", "late" or "rejects". */
const char *mr_condition_get_preset (const char *name, GError **error);
