#include "mr-commands.h"

#include "model/mr-lineage.h"
#include "mr-terminal.h"

/* Deeper steps are not indented further, but numbered. */
#define MAX_INDENT 20
#define MAX_FORMULA 70

typedef struct
{
  gboolean upstream, downstream, direct, columns;
  guint depth;
} Wishes;

static void
append_visible (GString *out, const char *text)
{
  mr_text_append_visible (out, text, strlen (text), "");
}

static void
append_formula (GString *out, const MrLineageField *field)
{
  const MrEdge *first = field->sources->len > 0 ? field->sources->pdata[0] : NULL;
  const MrEdge *last = first != NULL ? field->sources->pdata[field->sources->len - 1] : NULL;
  g_auto (GStrv) words = NULL;
  g_autoptr (GString) line = g_string_new (" =");

  if (first == NULL || first->formula == NULL || first->formula != last->formula)
    return;
  words = g_strsplit_set (first->formula, " \t\r\n", -1);
  for (char **word = words; *word != NULL && !g_str_has_suffix (line->str, "…"); word++)
    if (**word != '\0')
      g_string_append_printf (line, " %s", line->len < MAX_FORMULA ? *word : "…");
  append_visible (out, line->str);
}

static void
append_step (GString *out, const MrTraceStep *step, gboolean downstream)
{
  const MrLineageField *field = step->field;
  g_autofree char *uses = step->edge != NULL ? mr_uses_to_string (step->edge->uses) : NULL;

  append_visible (out, field->name);
  if (!step->repeated && step->direct)
    append_formula (out, field);
  if (uses == NULL)
    return;
  g_string_append_printf (out, "  [%s", uses);
  if (step->edge->mapping != NULL)
    append_visible (g_string_append (out, " · "), step->edge->mapping);
  g_string_append_c (out, ']');
  if (field->kind == MR_FIELD_OPAQUE)
    g_string_append (out, _ (" (opaque: not looked into)"));
  else if (step->repeated && (downstream ? field->readers : field->sources)->len > 0)
    g_string_append (out, " ↻");
}

static void
print_tree (const GArray *steps, gboolean downstream)
{
  g_autoptr (GString) out = g_string_new (NULL);
  gboolean open[MAX_INDENT + 1] = { 0 };

  mr_terminal_print (downstream ? _ ("Downstream\n") : _ ("Upstream\n"));
  for (guint i = 0; i < steps->len; i++)
    {
      const MrTraceStep *step = &g_array_index (steps, MrTraceStep, i);
      guint indent = MIN (step->depth, MAX_INDENT);

      g_string_assign (out, "  ");
      for (guint level = 1; level < indent; level++)
        g_string_append (out, open[level] ? "│  " : "   ");
      open[indent] = !step->last;
      if (step->depth > MAX_INDENT)
        g_string_append_printf (out, "(%u) ", step->depth);
      else if (step->depth > 0)
        g_string_append (g_string_append (out, step->last ? "└" : "├"),
                         step->edge->uses & MR_USE_DIRECT ? "─ " : "╌ ");
      append_step (out, step, downstream);
      if (steps->len == 1)
        g_string_append (out, downstream ? _ (" (nothing reads it)") : _ (" (nothing feeds it)"));
      mr_terminal_print (g_string_append_c (out, '\n')->str);
    }
}

static void
add_field (MrListing *listing, const MrLineageField *field)
{
  gboolean is_stored = field->kind == MR_FIELD_COLUMN || field->kind == MR_FIELD_ROWS;

  mr_listing_add_text (listing, is_stored ? field->owner : field->name);
  mr_listing_add_text (listing, is_stored ? field->column : NULL);
}

static void
add_steps (MrListing *listing, const GArray *steps, gboolean downstream)
{
  for (guint i = 0; i < steps->len; i++)
    {
      const MrTraceStep *step = &g_array_index (steps, MrTraceStep, i);

      if (step->edge == NULL)
        continue;
      mr_listing_add_text (listing, downstream ? "downstream" : "upstream");
      mr_listing_add_integer (listing, step->depth);
      add_field (listing, step->edge->from);
      add_field (listing, step->edge->to);
      mr_listing_add_text (listing, step->edge->mapping);
      mr_listing_take_text (listing, mr_uses_to_string (step->edge->uses));
      mr_listing_add_boolean (listing, step->direct);
      mr_listing_add_text (listing, step->edge->formula);
    }
}

static void
print_traces (MrCli *cli, const MrLineage *lineage, const GPtrArray *starts, const Wishes *wishes)
{
  g_autoptr (MrListing) listing = mr_listing_new (
      cli->format,
      "direction depth source source_column target target_column mapping use direct expression");
  gboolean both = wishes->upstream == wishes->downstream;

  for (gboolean downstream = FALSE; downstream <= TRUE; downstream++)
    {
      g_autoptr (GArray) steps = NULL;

      if (!both && downstream != wishes->downstream)
        continue;
      steps = mr_lineage_trace (lineage, starts,
                                (downstream ? MR_TRACE_DOWNSTREAM : MR_TRACE_UPSTREAM)
                                    | (wishes->direct ? MR_TRACE_DIRECT : 0),
                                wishes->depth);
      if (cli->format != MR_FORMAT_TABLE)
        {
          add_steps (listing, steps, downstream);
          continue;
        }
      mr_terminal_print (both && downstream ? "\n" : "");
      print_tree (steps, downstream);
    }
  if (cli->format != MR_FORMAT_TABLE)
    mr_listing_print (listing);
}

static gboolean
run (MrCli *cli, GError **error)
{
  Wishes wishes = { 0 };
  const char *depth = NULL;
  const MrOption options[] = {
    { "upstream", NULL, N_ ("Only where it comes from"), .flag = &wishes.upstream },
    { "downstream", NULL, N_ ("Only what it affects"), .flag = &wishes.downstream },
    { "direct", NULL, N_ ("Leave out filters, joins and all else that only chooses"),
      .flag = &wishes.direct },
    { "columns", NULL, N_ ("For a table, follow each of its columns"), .flag = &wishes.columns },
    { "depth", "N", N_ ("Go through at most this many mappings"), .value = &depth },
    { 0 },
  };
  g_autoptr (MrLineage) lineage = NULL;
  g_autoptr (GPtrArray) starts = NULL;
  const GPtrArray *incomplete;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_count ("depth", depth, &wishes.depth, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;
  lineage = mr_lineage_new (cli->project);
  if ((starts = mr_lineage_find (lineage, mr_cli_get_argument (cli, 0), error)) == NULL)
    return FALSE;
  if (starts->len > 1 && !wishes.columns)
    {
      starts->pdata[0] = ((MrLineageField *) starts->pdata[0])->whole;
      g_ptr_array_set_size (starts, 1);
    }

  print_traces (cli, lineage, starts, &wishes);
  incomplete = mr_lineage_get_incomplete (lineage);
  for (guint i = 0; i < incomplete->len; i++)
    mr_terminal_say (_ ("“%s” has errors, so its lineage may be incomplete. “millrace check” shows "
                        "them."),
                     (const char *) incomplete->pdata[i]);
  return TRUE;
}

const MrCommand mr_command_lineage = {
  .name = "lineage",
  .synopsis = "CONN.TABLE[.COLUMN]|variable:NAME",
  .summary = N_ ("Show where a table or column comes from, and what it affects"),
  .details = N_ ("A solid line carries values, and a dashed one only chooses among values or rows. "
                 "TABLE.* stands for which rows a table has, and so for all its columns. "
                 "What is marked ↻ is followed elsewhere in the tree."),
  .examples = "dw.revenue.total --upstream --direct\n"
              "shop.orders --downstream\n"
              "shop.orders --columns --format csv",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
