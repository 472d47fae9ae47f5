/* The cards of a mapping, or of two versions of one, as a drawing. */
#include "model/mr-diagram.h"
#include "model/mr-drawing.h"

/* A card with more columns than this shows only those in use, up to as many, and all that changed.
 */
#define MAX_ROWS 12

typedef struct
{
  MrDiagram *diagram; /* (nullable) */
  GHashTable *cards;  /* by name */
} Version;

typedef struct
{
  MrDrawing *drawing;
  Version before, after;
  gboolean compares;
  GHashTable *boxes; /* a component's name -> its box */
  MrNodeLinkFunc link;
  gpointer data;
} Job;

static const GPtrArray *
get_cards (const Version *version)
{
  static const GPtrArray none = { 0 };

  return version->diagram != NULL ? mr_diagram_get_cards (version->diagram) : &none;
}

static Version
open_version (MrAnalysis *analysis)
{
  Version version = { analysis != NULL ? mr_diagram_new (analysis) : NULL,
                      g_hash_table_new (g_str_hash, g_str_equal) };

  for (guint i = 0; i < get_cards (&version)->len; i++)
    {
      MrCard *card = get_cards (&version)->pdata[i];

      g_hash_table_insert (version.cards, (gpointer) card->name, card);
    }
  return version;
}

static void
close_version (Version *version)
{
  g_clear_pointer (&version->diagram, mr_diagram_free);
  g_hash_table_unref (version->cards);
}

static gboolean
is_same_component (const MrComponent *a, const MrComponent *b)
{
  if (a->kind != b->kind || a->items->len != b->items->len)
    return FALSE;
  for (const MrPropertySpec *spec = mr_properties_get_specs (a->properties); spec->name != NULL;
       spec++)
    if (g_strcmp0 (mr_component_get (a, spec->name), mr_component_get (b, spec->name)) != 0)
      return FALSE;
  for (guint i = 0; i < a->items->len; i++)
    {
      const MrItem *first = a->items->pdata[i];
      const MrItem *second = b->items->pdata[i];

      if (first->role != second->role || g_strcmp0 (first->name, second->name) != 0
          || !g_str_equal (first->text, second->text))
        return FALSE;
    }
  return TRUE;
}

static GHashTable *
index_columns (const MrCard *card)
{
  GHashTable *columns = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; card != NULL && i < card->columns->len; i++)
    {
      MrCardColumn *column = card->columns->pdata[i];

      g_hash_table_insert (columns, (gpointer) column->name, column);
    }
  return columns;
}

static void
add_row (Job *job, guint box, const MrCardColumn *column, MrMark mark)
{
  mr_drawing_add_row (job->drawing, box,
                      (MrDrawingRow){ column->name,
                                      column->type.kind != MR_KIND_NULL
                                          ? mr_kind_get_name (column->type.kind)
                                          : NULL,
                                      column->text, column->key, mark });
}

/* @old (nullable) is the earlier version of @card. */
static void
add_rows (Job *job, guint box, const MrCard *card, const MrCard *old)
{
  g_autoptr (GHashTable) gone = index_columns (old);
  gboolean picks = card->columns->len > MAX_ROWS && card->outputs->len > 0;
  guint n_shown = 0, n_hidden = 0;
  g_autofree char *more = NULL;

  for (guint i = 0; i < card->columns->len; i++)
    {
      const MrCardColumn *column = card->columns->pdata[i];
      const MrCardColumn *was = g_hash_table_lookup (gone, column->name);
      MrMark mark = old != NULL && was == NULL ? MR_MARK_ADDED : MR_MARK_NONE;

      if (was != NULL && g_strcmp0 (was->text, column->text) != 0)
        mark = MR_MARK_CHANGED;
      g_hash_table_remove (gone, column->name);
      if (mark != MR_MARK_NONE
          || ((!picks || mr_card_column_is_in_use (column)) && n_shown++ < MAX_ROWS))
        add_row (job, box, column, mark);
      else
        n_hidden++;
    }
  for (guint i = 0; old != NULL && i < old->columns->len; i++)
    if (g_hash_table_contains (gone, ((MrCardColumn *) old->columns->pdata[i])->name))
      add_row (job, box, old->columns->pdata[i], MR_MARK_REMOVED);
  if (n_hidden == 0)
    return;
  more = g_strdup_printf (_ ("%u more"), n_hidden);
  mr_drawing_add_row (job->drawing, box, (MrDrawingRow){ .name = "…", .note = more });
}

static void
add_card (Job *job, const MrCard *card, const MrCard *old, MrMark mark)
{
  MrComponentKind kind = card->node->component->kind;
  g_autofree char *href = job->link != NULL ? job->link (card->node, job->data) : NULL;
  const char *look = card->inputs->len == 0 ? "source" : "";
  guint box;

  if (kind == MR_COMPONENT_TARGET || kind == MR_COMPONENT_OUTPUT)
    look = "target";
  box = mr_drawing_add_box (job->drawing,
                            (MrDrawingBox){ card->name, card->subtitle, card->summary, href,
                                            card->failed ? "faulty" : look, mark });
  g_hash_table_insert (job->boxes, (gpointer) card->name, GUINT_TO_POINTER (box));
  add_rows (job, box, card, old);
}

static const char *
get_input (const MrCard *card, guint port)
{
  const GPtrArray *inputs = card != NULL ? card->node->component->inputs : NULL;

  return inputs != NULL && port < inputs->len ? inputs->pdata[port] : NULL;
}

static void
add_link (Job *job, const MrCard *card, guint port, MrMark mark)
{
  const MrNode *input = card->node->inputs->pdata[port];
  const char *branch =
      input != NULL && get_input (card, port) != NULL ? strchr (get_input (card, port), '.') : NULL;

  if (input != NULL)
    mr_drawing_add_link (
        job->drawing, GPOINTER_TO_UINT (g_hash_table_lookup (job->boxes, input->component->name)),
        GPOINTER_TO_UINT (g_hash_table_lookup (job->boxes, card->name)),
        branch != NULL ? branch + 1 : NULL, mark);
}

/* The links of @own. Those that @other lacks get @mark, and the rest are left out if removed. */
static void
add_links (Job *job, const Version *own, const Version *other, MrMark mark)
{
  for (guint i = 0; i < get_cards (own)->len; i++)
    {
      const MrCard *card = get_cards (own)->pdata[i];
      const MrCard *twin = g_hash_table_lookup (other->cards, card->name);

      for (guint port = 0; port < card->node->inputs->len; port++)
        if (g_strcmp0 (get_input (card, port), get_input (twin, port)) != 0)
          add_link (job, card, port, mark);
        else if (mark != MR_MARK_REMOVED)
          add_link (job, card, port, MR_MARK_NONE);
    }
}

static char *
draw (MrAnalysis *before, MrAnalysis *after, Job job)
{
  g_autoptr (MrDrawing) drawing = mr_drawing_new ();
  g_autoptr (GHashTable) boxes = g_hash_table_new (g_str_hash, g_str_equal);
  MrMark added = job.compares ? MR_MARK_ADDED : MR_MARK_NONE;

  job.drawing = drawing;
  job.boxes = boxes;
  job.before = open_version (before);
  job.after = open_version (after);
  for (guint i = 0; i < get_cards (&job.after)->len; i++)
    {
      const MrCard *card = get_cards (&job.after)->pdata[i];
      const MrCard *old = g_hash_table_lookup (job.before.cards, card->name);
      gboolean same =
          old != NULL && is_same_component (old->node->component, card->node->component);

      add_card (&job, card, old, old == NULL ? added : same ? MR_MARK_NONE : MR_MARK_CHANGED);
    }
  for (guint i = 0; i < get_cards (&job.before)->len; i++)
    {
      const MrCard *card = get_cards (&job.before)->pdata[i];

      if (!g_hash_table_contains (boxes, card->name))
        add_card (&job, card, NULL, MR_MARK_REMOVED);
    }
  add_links (&job, &job.after, &job.before, added);
  add_links (&job, &job.before, &job.after, MR_MARK_REMOVED);
  close_version (&job.before);
  close_version (&job.after);
  return mr_drawing_to_svg (drawing,
                            mr_analysis_get_mapping (after != NULL ? after : before)->object.name);
}

char *
mr_mapping_to_svg (MrAnalysis *analysis, MrNodeLinkFunc link, gpointer data)
{
  return draw (NULL, analysis, (Job){ .link = link, .data = data });
}

char *
mr_mapping_change_to_svg (MrAnalysis *before, MrAnalysis *after)
{
  return draw (before, after, (Job){ .compares = TRUE });
}
