#include "model/mr-analysis.h"
#include "sql/mr-parse.h"

MrProblem *
mr_problem_new (const char *object, int code, const char *message)
{
  MrProblem *self = g_new0 (MrProblem, 1);

  self->object = g_strdup (object);
  self->code = code;
  self->item = -1;
  self->message = g_strdup (message);
  return self;
}

MrProblem *
mr_problem_copy (const MrProblem *self)
{
  MrProblem *copy = g_memdup2 (self, sizeof *self);

  copy->object = g_strdup (self->object);
  copy->component = g_strdup (self->component);
  copy->item_name = g_strdup (self->item_name);
  copy->text = g_strdup (self->text);
  copy->message = g_strdup (self->message);
  return copy;
}

void
mr_problem_free (MrProblem *self)
{
  g_free (self->object);
  g_free (self->component);
  g_free (self->item_name);
  g_free (self->text);
  g_free (self->message);
  g_free (self);
}

char *
mr_problem_to_string (const MrProblem *self)
{
  GString *out = g_string_new (NULL);

  g_string_append_printf (out, "“%s”", self->object);
  if (self->component != NULL)
    g_string_append_printf (out, self->in_workflow ? _ (", step “%s”") : _ (", component “%s”"),
                            self->component);
  if (self->property != NULL)
    g_string_append_printf (out, ", %s", self->property);
  if (self->item_name != NULL)
    g_string_append_printf (out, ", %s", self->item_name);
  g_string_append_printf (out, ": %s", self->message);

  if (self->text != NULL && *self->text != '\0')
    {
      g_autofree char *excerpt = mr_format_excerpt (self->text, self->where);

      g_string_append_printf (out, "\n%s", g_strchomp (excerpt));
    }
  return g_string_free (out, FALSE);
}
