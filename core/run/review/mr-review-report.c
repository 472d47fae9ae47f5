/* The one report, for any format of page. */
#include "model/mr-drawing.h"
#include "run/review/mr-line-diff.h"
#include "run/review/mr-page.h"

static void
add_sentences (MrPage *page, const MrComparison *comparison)
{
  for (guint i = 0; i < comparison->alterations->len; i++)
    {
      const MrAlteration *one = comparison->alterations->pdata[i];
      g_autofree char *lines = one->quotes ? mr_lines_diff (one->before, one->after) : NULL;

      mr_page_add_item (page, one->fate, comparison->name, one->sentence, lines);
    }
}

char *
mr_comparison_to_text (const MrComparison *self)
{
  MrPage page = { MR_PAGE_TEXT, g_string_new (NULL) };

  add_sentences (&page, self);
  return mr_page_end (&page);
}

static void
add_svg (MrPage *page, const MrReview *review, const MrComparison *comparison)
{
  const MrMapping *was = (const MrMapping *) comparison->before;
  g_autoptr (MrAnalysis) before = was != NULL ? mr_analysis_new (review->before, was) : NULL;
  g_autoptr (MrAnalysis) after =
      comparison->after != NULL
          ? mr_analysis_new (review->after, (const MrMapping *) comparison->after)
          : NULL;
  g_autofree char *svg = mr_mapping_change_to_svg (before, after);

  g_string_append_printf (page->out, "<div class=\"scroll\">%s</div>\n", svg);
}

static const char *const signs[] = {
  [MR_FATE_SAME] = " ",    [MR_FATE_ADDED] = "+",   [MR_FATE_REMOVED] = "-",
  [MR_FATE_RENAMED] = "~", [MR_FATE_CHANGED] = "~",
};

static void
add_outline (MrPage *page, const MrComparison *comparison, const MrMapping *overlay)
{
  g_autoptr (GString) lines = g_string_new (NULL);

  for (guint i = 0; i < overlay->components->len; i++)
    {
      const MrComponent *component = overlay->components->pdata[i];
      gsize start = lines->len;

      g_string_append_printf (
          lines, "%s%s %s", signs[mr_comparison_get_fate (comparison, component->name, NULL)],
          _ (mr_component_kind_get_spec (component->kind)->name), component->name);
      for (guint port = 0; port < component->inputs->len; port++)
        g_string_append_printf (lines, "%s%s", port == 0 ? " ← " : ", ",
                                (char *) component->inputs->pdata[port]);
      g_strdelimit (lines->str + start, "\n", ' ');
      g_string_append_c (lines, '\n');
    }
  mr_page_add_lines (page, _ ("Graph"), lines->str);
}

/* Mermaid has no escape but its numeric entities. */
static void
append_label (GString *out, const char *text)
{
  for (const char *p = text; *p != '\0'; p++)
    if (g_ascii_isalnum (*p) || *p == ' ' || (guchar) *p >= 0x80
        || (*p == '_' && p > text && g_ascii_isalnum (p[-1])))
      g_string_append_c (out, *p);
    else
      g_string_append_printf (out, "#%d;", *p);
}

static void
add_mermaid_node (GString *out, const MrComparison *comparison, const MrMapping *overlay,
                  guint index)
{
  const MrComponent *component = overlay->components->pdata[index];
  MrFate fate = mr_comparison_get_fate (comparison, component->name, NULL);

  g_string_append_printf (out, "  n%u[\"", index);
  append_label (out, _ (mr_component_kind_get_spec (component->kind)->name));
  append_label (g_string_append_c (out, ' '), component->name);
  if (fate != MR_FATE_SAME)
    g_string_append_printf (out, " (%s)\"]:::%s\n", _ (mr_fate_get_name (fate)),
                            mr_fate_get_name (fate));
  else
    g_string_append (out, "\"]\n");
  for (guint port = 0; port < component->inputs->len; port++)
    {
      guint from;

      if (g_ptr_array_find (overlay->components,
                            mr_mapping_find (overlay, component->inputs->pdata[port]), &from))
        g_string_append_printf (out, "  n%u %s n%u\n", from,
                                fate == MR_FATE_REMOVED ? "-.->" : "-->", index);
    }
}

static void
add_graph (MrPage *page, const MrReview *review, const MrComparison *comparison)
{
  g_autoptr (MrMapping) overlay = mr_comparison_dup_overlay (comparison);

  if (page->format == MR_PAGE_HTML)
    add_svg (page, review, comparison);
  else if (page->format == MR_PAGE_TEXT)
    add_outline (page, comparison, overlay);
  else
    {
      g_string_append (page->out, "\n```mermaid\nflowchart LR\n");
      for (guint i = 0; i < overlay->components->len; i++)
        add_mermaid_node (page->out, comparison, overlay, i);
      g_string_append (page->out,
                       "  classDef added fill:#dff5e5,stroke:#17703a,color:#000\n"
                       "  classDef removed fill:#fde6e4,stroke:#b3261e,color:#000\n"
                       "  classDef changed,renamed fill:#fff1cc,stroke:#855a00,color:#000\n"
                       "```\n");
    }
}

char *
mr_impact_describe (const MrImpact *impact)
{
  GString *text = g_string_new (impact->rows ? _ ("its rows, and so every column") : NULL);

  for (guint i = 0; !impact->rows && i < impact->columns->len; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", (char *) impact->columns->pdata[i]);
  if (impact->downstream)
    g_string_append_printf (text, " %s", _ ("(downstream)"));
  return g_string_free (text, FALSE);
}

static void
add_impact (MrPage *page, const MrImpact *impact)
{
  g_autofree char *text = mr_impact_describe (impact);

  mr_page_add_item (page, MR_FATE_SAME, impact->datastore, text, NULL);
}

char *
mr_result_diff_describe (const MrResultDiff *self)
{
  GString *text = g_string_new (NULL);

  if (self->failure != NULL)
    g_string_printf (text, _ ("the rows cannot be compared. %s"), self->failure);
  else
    g_string_printf (text, _ ("%ld added, %ld changed and %ld removed, which gives %ld"),
                     (long) self->added, (long) self->changed, (long) self->removed,
                     (long) self->rows);
  for (guint i = 0; i < self->stale->len; i++)
    g_string_append_printf (text, _ (" (“%s” is read as it is stored, before its own changes)"),
                            (char *) self->stale->pdata[i]);
  return g_string_free (text, FALSE);
}

static void
add_result (MrPage *page, const MrResultDiff *result)
{
  g_autoptr (GPtrArray) header = g_ptr_array_new ();
  g_autofree char *subject = g_strdup_printf ("%s → %s", result->mapping, result->datastore);
  g_autofree char *text = mr_result_diff_describe (result);

  mr_page_add_item (page, MR_FATE_SAME, subject, text, NULL);
  g_ptr_array_add (header, (char *) "");
  g_ptr_array_extend (header, result->columns, NULL, NULL);
  if (result->sample->len > 0)
    mr_page_add_table (page, header, result->sample);
}

/* Either may be NULL. */
static void
add_mapping (MrPage *page, const MrReview *review, const MrComparison *comparison,
             const MrEffect *effect)
{
  gboolean redrawn = comparison != NULL && comparison->fate != MR_FATE_CHANGED
                     && comparison->fate != MR_FATE_RENAMED;

  mr_page_add_heading (page, 3, comparison != NULL ? comparison->name : effect->mapping);
  if (effect != NULL && effect->failure != NULL)
    mr_page_add_paragraph (page, TRUE, _ ("It cannot run: %s"), effect->failure);
  else if (effect != NULL)
    mr_page_add_paragraph (page, effect->reload == MR_RELOAD_FULL, "%s",
                           mr_reload_describe (effect->reload));
  for (guint i = 0; comparison != NULL && i < comparison->alterations->len; i++)
    redrawn |= ((MrAlteration *) comparison->alterations->pdata[i])->part != NULL;
  if (redrawn)
    add_graph (page, review, comparison);
  if (effect != NULL && effect->sql != NULL)
    mr_page_add_lines (page, _ ("Generated SQL"), effect->sql);
  else if (effect != NULL && effect->failure == NULL && effect->reload != MR_RELOAD_STOPPED)
    mr_page_add_paragraph (page, FALSE, _ ("The generated SQL is the same."));
}

static void
add_mappings (MrPage *page, const MrReview *review)
{
  g_autoptr (GHashTable) effects = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean any = review->effects->len > 0;

  for (guint i = 0; i < review->comparisons->len; i++)
    any |= ((MrComparison *) review->comparisons->pdata[i])->kind == MR_OBJECT_MAPPING;
  if (any)
    mr_page_add_heading (page, 2, _ ("Mappings"));
  for (guint i = 0; i < review->effects->len; i++)
    g_hash_table_insert (effects, ((MrEffect *) review->effects->pdata[i])->mapping,
                         review->effects->pdata[i]);
  for (guint i = 0; i < review->comparisons->len; i++)
    {
      const MrComparison *comparison = review->comparisons->pdata[i];

      if (comparison->kind != MR_OBJECT_MAPPING)
        continue;
      add_mapping (page, review, comparison, g_hash_table_lookup (effects, comparison->name));
      g_hash_table_remove (effects, comparison->name);
    }
  for (guint i = 0; i < review->effects->len; i++)
    if (g_hash_table_contains (effects, ((MrEffect *) review->effects->pdata[i])->mapping))
      add_mapping (page, review, NULL, review->effects->pdata[i]);
}

char *
mr_review_summarize (const MrReview *self)
{
  guint reloads = 0;

  for (guint i = 0; i < self->effects->len; i++)
    reloads += ((const MrEffect *) self->effects->pdata[i])->reload == MR_RELOAD_FULL;
  return g_strdup_printf (
      _ ("Objects that differ: %u. Targets affected: %u. Mappings that reload: %u."),
      self->comparisons->len, self->impacts->len, reloads);
}

static void
add_summary (MrPage *page, const MrReview *review)
{
  g_autofree char *summary = mr_review_summarize (review);
  guint failures = 0;

  for (guint i = 0; i < review->effects->len; i++)
    failures += ((const MrEffect *) review->effects->pdata[i])->failure != NULL;
  mr_page_add_paragraph (page, FALSE, "%s", summary);
  if (failures > 0)
    mr_page_add_paragraph (page, TRUE, _ ("Mappings that cannot run: %u."), failures);
}

char *
mr_review_to_page (const MrReview *self, MrPageFormat format)
{
  g_autofree char *title =
      g_strdup_printf (_ ("Changes from %s to %s"), self->labels[0], self->labels[1]);
  MrPage page = mr_page_begin (format, title);

  if (self->comparisons->len == 0)
    {
      mr_page_add_paragraph (&page, FALSE, _ ("The designs do not differ."));
      return mr_page_end (&page);
    }
  add_summary (&page, self);
  mr_page_add_heading (&page, 2, _ ("What changed"));
  /* Mappings come first, as most other changes follow from theirs. */
  for (int mappings = TRUE; mappings >= FALSE; mappings--)
    for (guint i = 0; i < self->comparisons->len; i++)
      if ((((MrComparison *) self->comparisons->pdata[i])->kind == MR_OBJECT_MAPPING) == mappings)
        add_sentences (&page, self->comparisons->pdata[i]);
  if (self->impacts->len > 0)
    mr_page_add_heading (&page, 2, _ ("Targets and columns affected"));
  for (guint i = 0; i < self->impacts->len; i++)
    add_impact (&page, self->impacts->pdata[i]);
  if (self->results != NULL)
    mr_page_add_heading (&page, 2, _ ("Rows that would change"));
  if (self->results != NULL && self->results->len == 0)
    mr_page_add_paragraph (&page, FALSE, _ ("No mapping gives other rows."));
  for (guint i = 0; self->results != NULL && i < self->results->len; i++)
    add_result (&page, self->results->pdata[i]);
  add_mappings (&page, self);
  return mr_page_end (&page);
}
