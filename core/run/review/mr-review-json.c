/* The report for scripts. Only its sentences are translated. */
#include "base/mr-quoting.h"
#include "run/review/mr-review.h"

typedef void (*WriteFunc) (GString *out, gconstpointer item);

static void
write_text (GString *out, gconstpointer text)
{
  if (text != NULL)
    mr_json_append_text (out, text);
  else
    g_string_append (out, "null");
}

static GString *
member (GString *out, const char *name)
{
  g_string_append_printf (out, "%s\"%s\": ", out->str[out->len - 1] == '{' ? "" : ", ", name);
  return out;
}

static void
write_list (GString *out, const GPtrArray *list, WriteFunc write)
{
  g_string_append_c (out, '[');
  for (guint i = 0; i < list->len; i++)
    write (g_string_append (out, i > 0 ? ", " : ""), list->pdata[i]);
  g_string_append_c (out, ']');
}

static void
write_texts (GString *out, gconstpointer texts)
{
  write_list (out, texts, write_text);
}

static void
write_alteration (GString *out, gconstpointer item)
{
  const MrAlteration *self = item;

  write_text (member (g_string_append_c (out, '{'), "change"), mr_fate_get_name (self->fate));
  write_text (member (out, "part"), self->part);
  write_text (member (out, "item"), self->item);
  write_text (member (out, "property"), self->property);
  write_text (member (out, "before"), self->before);
  write_text (member (out, "after"), self->after);
  write_text (member (out, "sentence"), self->sentence);
  g_string_append_c (out, '}');
}

static void
write_comparison (GString *out, gconstpointer item)
{
  const MrComparison *self = item;

  write_text (member (g_string_append (out, "\n  {"), "kind"),
              mr_object_kind_get_name (self->kind));
  write_text (member (out, "name"), self->name);
  write_text (member (out, "former"), self->former);
  write_text (member (out, "change"), mr_fate_get_name (self->fate));
  write_list (member (out, "details"), self->alterations, write_alteration);
  g_string_append_c (out, '}');
}

static void
write_effect (GString *out, gconstpointer item)
{
  static const char *const reloads[] = { "none",    "batch",   "first",  "full",
                                         "stopped", "virtual", "unknown" };
  const MrEffect *self = item;

  write_text (member (g_string_append (out, "\n  {"), "name"), self->mapping);
  write_text (member (out, "reload"), reloads[self->reload]);
  write_text (member (out, "sql"), self->sql);
  write_text (member (out, "error"), self->failure);
  g_string_append_c (out, '}');
}

static void
write_impact (GString *out, gconstpointer item)
{
  const MrImpact *self = item;

  write_text (member (g_string_append (out, "\n  {"), "target"), self->datastore);
  write_texts (member (out, "columns"), self->columns);
  g_string_append (member (out, "rows"), self->rows ? "true" : "false");
  g_string_append (member (out, "downstream"), self->downstream ? "true" : "false");
  g_string_append_c (out, '}');
}

static void
write_result (GString *out, gconstpointer item)
{
  const MrResultDiff *self = item;

  write_text (member (g_string_append (out, "\n  {"), "mapping"), self->mapping);
  write_text (member (out, "target"), self->datastore);
  if (self->failure == NULL)
    {
      g_string_append_printf (member (out, "rows"), "%" G_GINT64_FORMAT, self->rows);
      g_string_append_printf (member (out, "added"), "%" G_GINT64_FORMAT, self->added);
      g_string_append_printf (member (out, "changed"), "%" G_GINT64_FORMAT, self->changed);
      g_string_append_printf (member (out, "removed"), "%" G_GINT64_FORMAT, self->removed);
      write_texts (member (out, "columns"), self->columns);
      write_list (member (out, "sample"), self->sample, write_texts);
    }
  write_texts (member (out, "stale"), self->stale);
  write_text (member (out, "error"), self->failure);
  g_string_append_c (out, '}');
}

char *
mr_review_to_json (const MrReview *self)
{
  GString *out = g_string_new ("{");

  write_text (member (out, "old"), self->labels[0]);
  write_text (member (out, "new"), self->labels[1]);
  write_list (member (out, "objects"), self->comparisons, write_comparison);
  write_list (member (out, "mappings"), self->effects, write_effect);
  write_list (member (out, "affected"), self->impacts, write_impact);
  if (self->results != NULL)
    write_list (member (out, "data"), self->results, write_result);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}
