/* Declaring actions and conditions. Their options are their properties. */
#include "mr-commands.h"

#include "run/alerts/mr-condition.h"

#define MAX_OPTIONS 24

typedef struct
{
  MrOption options[MAX_OPTIONS];
  const char *values[MAX_OPTIONS];
  guint length;
} Form;

static void
add_option (Form *self, const char *name, const char *value_name, const char *help)
{
  self->options[self->length] =
      (MrOption){ name, value_name, help, .value = &self->values[self->length] };
  self->length++;
}

static const char **
find_value (Form *self, const char *name)
{
  guint i = 0;

  while (i < self->length && !g_str_equal (self->options[i].name, name))
    i++;
  return &self->values[i];
}

/* The object is replaced whole, but for its description. Returns: (transfer none) */
static const MrObject *
declare (MrCli *cli, MrObjectKind kind, Form *form, GError **error)
{
  const char *name = mr_cli_get_argument (cli, 0);
  const MrObject *old = mr_project_find (cli->project, kind, name, NULL);
  g_autoptr (MrObject) object = mr_object_new (kind, old != NULL ? old->name : name);

  if (old != NULL)
    mr_properties_set (object->properties, "description", mr_object_get (old, "description"));
  if (!mr_edit_put (cli->edit, g_steal_pointer (&object), error))
    return NULL;
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (kind); spec->name != NULL; spec++)
    if (*find_value (form, spec->name) != NULL
        && !mr_edit_set_property (cli->edit, kind, name, spec->name, *find_value (form, spec->name),
                                  error))
      return NULL;
  return mr_project_find (mr_edit_get_draft (cli->edit), kind, name, error);
}

static gboolean
run_action (MrCli *cli, GError **error)
{
  Form form = { 0 };
  const MrObject *action;

  for (const MrPropertySpec *spec = mr_action_specs + 1; spec->name != NULL; spec++)
    add_option (&form, spec->name, "TEXT", spec->help);
  if (!mr_cli_parse (cli, form.options, error))
    return FALSE;
  add_option (&form, "type", NULL, NULL);
  *find_value (&form, "type") = mr_cli_get_argument (cli, 1);
  if (!mr_cli_begin_edit (cli, error)
      || (action = declare (cli, MR_OBJECT_ACTION, &form, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < form.length; i++)
    if (form.values[i] != NULL && !mr_action_uses (action, form.options[i].name))
      return mr_fail (error, MR_ERROR_USAGE, _ ("An action of type %s takes no --%s."),
                      mr_object_get (action, "type"), form.options[i].name);
  return mr_action_check (mr_edit_get_draft (cli->edit), action, NULL, error)
         && mr_cli_save (cli, error);
}

static gboolean
run_condition (MrCli *cli, GError **error)
{
  Form form = { 0 };
  const char **query, **when;
  const MrObject *condition;

  add_option (&form, "when", "WHAT", N_ ("A ready-made query: failed, late or rejects."));
  for (const MrPropertySpec *spec = mr_condition_specs; spec->name != NULL; spec++)
    add_option (&form, spec->name, "TEXT", spec->help);
  if (!mr_cli_parse (cli, form.options, error))
    return FALSE;
  query = find_value (&form, "query");
  when = find_value (&form, "when");
  if ((*query == NULL) == (*when == NULL))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --query or --when."));
  if (*when != NULL && (*query = mr_condition_get_preset (*when, error)) == NULL)
    return FALSE;
  return mr_cli_begin_edit (cli, error)
         && (condition = declare (cli, MR_OBJECT_CONDITION, &form, error)) != NULL
         && mr_condition_check (mr_edit_get_draft (cli->edit), condition, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_action = {
  .name = "action",
  .synopsis = "NAME webhook|command|email|sql|workflow",
  .summary = N_ ("Declare an action, or replace one"),
  .details = N_ ("A condition fires it, or “millrace invoke”."),
  .examples = "page webhook --url https://ops.example/hook --token '${OPS_TOKEN}'\n"
              "note command --command 'logger -t millrace -- {mapping} {error}'",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run_action,
};

const MrCommand mr_command_condition = {
  .name = "condition",
  .synopsis = "NAME --query SELECT|--when WHAT [--action ACTION]",
  .summary = N_ ("Declare a condition, or replace one"),
  .details = N_ ("The agent evaluates it, and so does “millrace alerts”."),
  .examples = "broken --when failed --action page\n"
              "exposed --query 'SELECT id, owed FROM dw.accounts WHERE owed > 10000' --action page",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run_condition,
};
