/* A datastore's page, and the lineage of columns wherever it is shown. */
#include "run/lineage/mr-site-private.h"

/* How far back the first sources of a column are looked for. */
#define ORIGIN_DEPTH 8

static void
link_field (MrSite *self, const MrLineageField *field)
{
  MrObjectKind kind = field->kind == MR_FIELD_VARIABLE ? MR_OBJECT_VARIABLE
                      : field->kind == MR_FIELD_OPAQUE ? MR_OBJECT_MAPPING
                                                       : MR_OBJECT_DATASTORE;
  g_autofree char *href = mr_site_dup_href (self, kind, field->owner);
  g_autofree char *anchor =
      field->kind == MR_FIELD_COLUMN ? mr_site_dup_anchor (field->column) : NULL;
  g_autofree char *rows =
      field->kind == MR_FIELD_ROWS ? g_strdup_printf (_ ("rows of %s"), field->owner) : NULL;

  if (href != NULL)
    mr_html_append (self->out, "<a href=\"%s%s%s\">%s</a>", href, anchor != NULL ? "#" : "", anchor,
                    rows != NULL ? rows : field->name);
  else
    mr_html_append_text (self->out, rows != NULL ? rows : field->name);
}

static gboolean
is_of (const MrEdge *edge, const char *mapping)
{
  return mapping == NULL || g_strcmp0 (edge->mapping, mapping) == 0;
}

void
mr_site_add_edges (MrSite *self, const MrLineageField *field, gboolean out, const char *mapping)
{
  const GPtrArray *edges = out ? field->readers : field->sources;

  for (guint i = 0; i < 2 * edges->len; i++)
    {
      const MrEdge *edge = edges->pdata[i % edges->len];
      g_autofree char *uses = NULL;

      if (!is_of (edge, mapping) || ((edge->uses & MR_USE_DIRECT) != 0) != (i < edges->len))
        continue;
      uses = mr_uses_to_string (edge->uses & ~(guint) MR_USE_ROWS);
      g_string_append (self->out, "<div>");
      link_field (self, out ? edge->to : edge->from);
      mr_html_append (self->out, " <span class=\"quiet\">%s</span></div>", uses);
    }
}

static void
add_formulas (MrSite *self, const MrLineageField *field, const char *mapping)
{
  const char *last = NULL;

  for (guint i = 0; i < field->sources->len; i++)
    {
      const MrEdge *edge = field->sources->pdata[i];

      if (is_of (edge, mapping) && edge->formula != NULL && edge->formula != last)
        mr_html_append (self->out, "<div><code>%s</code></div>", last = edge->formula);
    }
}

static gboolean
has_edges (const MrLineageField *field, const char *mapping)
{
  for (guint i = 0; field != NULL && i < field->sources->len; i++)
    if (is_of (field->sources->pdata[i], mapping))
      return TRUE;
  return FALSE;
}

static void
add_origins (MrSite *self, const MrLineageField *field)
{
  g_autoptr (GPtrArray) starts = g_ptr_array_new ();
  g_autoptr (GArray) steps = NULL;

  g_ptr_array_add (starts, (gpointer) field);
  steps = mr_lineage_trace (self->lineage, starts, MR_TRACE_DIRECT, ORIGIN_DEPTH);
  for (guint i = 0; i < steps->len; i++)
    {
      const MrTraceStep *step = &g_array_index (steps, MrTraceStep, i);

      if (step->depth < 2 || step->repeated || step->field->sources->len > 0)
        continue;
      mr_html_append (self->out, "<div class=\"quiet\">%s ", _ ("first from"));
      link_field (self, step->field);
      g_string_append (self->out, "</div>");
    }
}

void
mr_site_add_filled (MrSite *self, const char *datastore, const char *mapping)
{
  g_autoptr (GPtrArray) fields = mr_lineage_list_fields (self->lineage, datastore);

  mr_html_append (self->out, "<h2>%s ", _ ("Target:"));
  mr_site_link (self, MR_OBJECT_DATASTORE, datastore);
  g_string_append (self->out, "</h2>\n");
  mr_site_open_table (self, _ ("Column"), _ ("Comes from"), _ ("Expression"), NULL);
  for (guint i = 0; i < fields->len; i++)
    {
      const MrLineageField *field = fields->pdata[i];

      if (field->column != NULL)
        mr_html_append (self->out, "<tr><td>%s</td><td>", field->column);
      else
        mr_html_append (self->out, "<tr><td><em>%s</em></td><td>", _ ("Which rows it has"));
      mr_site_add_edges (self, field, FALSE, mapping);
      g_string_append (self->out, "</td><td>");
      add_formulas (self, field, mapping);
      g_string_append (self->out, "</td></tr>\n");
    }
  mr_site_close_table (self);
}

static void
add_column (MrSite *self, const MrDatastore *datastore, const MrColumn *column, gboolean is_key,
            gboolean is_filled)
{
  const MrLineageField *field =
      mr_lineage_get_field (self->lineage, datastore->object.name, column->name);
  g_autofree char *anchor = mr_site_dup_anchor (column->name);
  g_autofree char *type = mr_type_to_string (column->type);

  mr_html_append (self->out, "<tr id=\"%s\"><td>%s", anchor, column->name);
  if (is_key)
    mr_html_append (self->out, " <span class=\"tag\">%s</span>", _ ("key"));
  if (column->description != NULL)
    mr_html_append (self->out, "<div class=\"quiet prose\">%s</div>", column->description);
  mr_html_append (self->out, "</td><td>%s <span class=\"quiet\">%s</span></td><td>", type,
                  column->required ? _ ("required") : "");
  if (is_filled)
    {
      add_formulas (self, field, NULL);
      mr_site_add_edges (self, field, FALSE, NULL);
      add_origins (self, field);
      g_string_append (self->out, "</td><td>");
    }
  mr_site_add_edges (self, field, TRUE, NULL);
  g_string_append (self->out, "</td></tr>\n");
}

static void
add_rules (MrSite *self, const GPtrArray *rules)
{
  if (rules->len == 0)
    return;
  mr_site_add_heading (self, _ ("Rules"));
  mr_site_open_table (self, _ ("Name"), _ ("Condition"), NULL);
  for (guint i = 0; i < rules->len; i++)
    mr_html_append (self->out, "<tr><td>%s</td><td><code>%s</code></td></tr>\n",
                    ((MrRule *) rules->pdata[i])->name, ((MrRule *) rules->pdata[i])->condition);
  mr_site_close_table (self);
}

static void
add_references (MrSite *self, const GPtrArray *references)
{
  if (references->len > 0)
    mr_site_add_heading (self, _ ("References"));
  for (guint i = 0; i < references->len; i++)
    {
      const MrReference *reference = references->pdata[i];
      g_autofree char *own = g_strjoinv (", ", reference->columns);
      g_autofree char *other = g_strjoinv (", ", reference->referenced);

      mr_html_append (self->out, "<div>%s → ", own);
      mr_site_link (self, MR_OBJECT_DATASTORE, reference->datastore);
      mr_html_append (self->out, " (%s)</div>\n", other);
    }
}

void
mr_site_add_datastore (MrSite *self, const MrDatastore *datastore)
{
  const MrLineageField *rows = mr_lineage_get_field (self->lineage, datastore->object.name, NULL);
  gboolean is_filled = has_edges (rows->whole, NULL);
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  char *svg = mr_site_draw_surroundings (self, datastore->object.name);

  mr_html_append (self->out, "<div><span class=\"quiet\">%s</span> ", _ ("Connection:"));
  mr_site_link (self, MR_OBJECT_CONNECTION, connection);
  g_string_append (self->out, "</div>\n");
  if (svg != NULL)
    mr_site_add_drawing (self, svg);

  mr_site_add_heading (self, _ ("Columns"));
  mr_site_open_table (self, _ ("Name"), _ ("Type"), is_filled ? _ ("Comes from") : _ ("Affects"),
                      is_filled ? _ ("Affects") : NULL, NULL);
  for (guint i = 0; i < datastore->columns->len; i++)
    add_column (self, datastore, datastore->columns->pdata[i],
                g_strv_contains ((const char *const *) key,
                                 mr_column_get_name (datastore->columns->pdata[i])),
                is_filled);
  mr_site_close_table (self);
  if (has_edges (rows, NULL))
    mr_site_add_heading (self, _ ("What decides which rows it has"));
  mr_site_add_edges (self, rows, FALSE, NULL);
  add_rules (self, datastore->rules);
  add_references (self, datastore->references);
}
