#include "model/mr-layout.h"

#define MARGIN 40
#define LAYER_GAP 80
#define ROW_GAP 32
#define SWEEPS 8
/* A link across several layers keeps a lane in each. Past this many lanes, links go without. */
#define MAX_LANES 20000

#define HEADER_HEIGHT 44
#define ROW_HEIGHT 24
#define CHARACTER_WIDTH 8
#define PADDING_WIDTH 96
#define MIN_WIDTH 180
#define MAX_WIDTH 340

typedef struct
{
  MrComponent *component; /* (nullable) */
  gboolean is_lane;
  MrSize size;
  guint layer;
  int x, y;
  guint place;               /* in its layer */
  double weight;             /* where its neighbours pull it */
  GPtrArray *before, *after; /* Box: its neighbours, those before it by port */
} Box;

/* An MrMeasureFunc that estimates from the number of columns and the length of their names. */
static MrSize
estimate_size (const MrNode *node, gpointer data G_GNUC_UNUSED)
{
  guint n_rows = node->component->collapsed ? 0 : node->columns->len;
  glong longest = g_utf8_strlen (node->component->name, -1);

  for (guint i = 0; i < n_rows; i++)
    longest =
        MAX (longest, g_utf8_strlen (g_array_index (node->columns, MrScopeColumn, i).name, -1));
  return (MrSize){ (int) CLAMP (PADDING_WIDTH + longest * CHARACTER_WIDTH, MIN_WIDTH, MAX_WIDTH),
                   HEADER_HEIGHT + (int) n_rows * ROW_HEIGHT };
}

static void
free_box (gpointer data)
{
  Box *box = data;

  g_ptr_array_unref (box->before);
  g_ptr_array_unref (box->after);
  g_free (box);
}

static Box *
add_box (GPtrArray *boxes)
{
  Box *box = g_new0 (Box, 1);

  box->before = g_ptr_array_new ();
  box->after = g_ptr_array_new ();
  g_ptr_array_add (boxes, box);
  return box;
}

static Box *
box_at (const GPtrArray *boxes, guint index)
{
  return boxes->pdata[index];
}

/* Returns: (transfer full): a Box for each node, each after its inputs. */
static GPtrArray *
make_boxes (const MrAnalysis *analysis, MrMeasureFunc measure, gpointer data)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  GPtrArray *boxes = g_ptr_array_new_with_free_func (free_box);
  g_autoptr (GHashTable) by_node = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];
      Box *box = add_box (boxes);

      box->component = (MrComponent *) node->component;
      box->size = measure (node, data);
      box->x = box->component->x;
      box->y = box->component->y;
      g_hash_table_insert (by_node, (gpointer) node, box);

      for (guint port = 0; port < node->inputs->len; port++)
        {
          Box *input = g_hash_table_lookup (by_node, node->inputs->pdata[port]);

          if (input == NULL)
            continue;
          g_ptr_array_add (box->before, input);
          g_ptr_array_add (input->after, box);
          box->layer = MAX (box->layer, input->layer + 1);
        }
    }
  return boxes;
}

/* Moves each box up to its first reader, so that a source stands beside the join that needs it. */
static void
shorten_links (GPtrArray *boxes)
{
  for (guint i = boxes->len; i > 0; i--)
    {
      Box *box = box_at (boxes, i - 1);

      for (guint j = 0; j < box->after->len; j++)
        if (j == 0 || box_at (box->after, j)->layer <= box->layer)
          box->layer = box_at (box->after, j)->layer - 1;
    }
}

static void
add_lanes (GPtrArray *boxes)
{
  for (guint i = 0; i < boxes->len && boxes->len < MAX_LANES; i++)
    {
      Box *box = box_at (boxes, i);

      for (guint port = 0; port < box->before->len; port++)
        {
          Box *input = box_at (box->before, port);
          Box *lane;

          if (input->layer + 1 == box->layer)
            continue;
          lane = add_box (boxes);
          lane->is_lane = TRUE;
          lane->layer = box->layer - 1;
          g_ptr_array_add (lane->before, input);
          g_ptr_array_add (lane->after, box);
          g_ptr_array_remove (input->after, box);
          g_ptr_array_add (input->after, lane);
          box->before->pdata[port] = lane;
        }
    }
}

/* Goes upstream port by port, which alone draws a tree without a crossing. */
static void
enter_box (Box *box, GPtrArray *layers, GHashTable *seen)
{
  if (!g_hash_table_add (seen, box))
    return;

  while (layers->len <= box->layer)
    g_ptr_array_add (layers, g_ptr_array_new ());
  box->place = ((GPtrArray *) layers->pdata[box->layer])->len;
  g_ptr_array_add (layers->pdata[box->layer], box);
  for (guint port = 0; port < box->before->len; port++)
    enter_box (box_at (box->before, port), layers, seen);
}

/* Returns: (transfer full): an array of Box for each layer. */
static GPtrArray *
make_layers (GPtrArray *boxes)
{
  GPtrArray *layers = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < boxes->len; i++)
    if (box_at (boxes, i)->after->len == 0)
      enter_box (box_at (boxes, i), layers, seen);
  return layers;
}

/* Links into one box count too, as its ports are in a fixed order. */
static guint64
count_crossings (const GPtrArray *layers)
{
  guint64 count = 0;

  for (guint l = 1; l < layers->len; l++)
    {
      const GPtrArray *layer = layers->pdata[l];
      guint width = ((const GPtrArray *) layers->pdata[l - 1])->len;
      g_autofree guint *starts = g_new0 (guint, width + 1);

      for (guint i = 0; i < layer->len; i++)
        for (guint port = 0; port < box_at (layer, i)->before->len; port++)
          {
            guint place = MIN (box_at (box_at (layer, i)->before, port)->place, width);

            for (guint below = place + 1; below < width; below++)
              count += starts[below];
            starts[place]++;
          }
    }
  return count;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  double first = (*(Box *const *) a)->weight;
  double second = (*(Box *const *) b)->weight;

  return (first > second) - (first < second);
}

static void
sort_layer (GPtrArray *layer)
{
  g_ptr_array_sort (layer, compare_weights);
  for (guint i = 0; i < layer->len; i++)
    box_at (layer, i)->place = i;
}

static void
weigh (Box *box, gboolean forward)
{
  const GPtrArray *neighbours = forward ? box->before : box->after;
  double sum = 0;

  for (guint i = 0; i < neighbours->len; i++)
    {
      Box *neighbour = box_at (neighbours, i);
      guint port = 0;

      if (!forward)
        g_ptr_array_find (neighbour->before, box, &port);
      sum += neighbour->place + (double) port / (neighbour->before->len + 1);
    }
  box->weight = neighbours->len > 0 ? sum / neighbours->len : box->place;
}

/* Sorts each layer by the mean place of its neighbours, to and fro, and keeps the best order. */
static void
reduce_crossings (GPtrArray *boxes, GPtrArray *layers)
{
  g_autofree guint *best = g_new (guint, boxes->len);
  guint64 fewest = G_MAXUINT64;

  for (guint sweep = 0; sweep <= SWEEPS && fewest > 0; sweep++)
    {
      gboolean forward = sweep % 2 == 1;
      guint64 crossings;

      for (guint l = 0; l < layers->len && sweep > 0; l++)
        {
          GPtrArray *layer = layers->pdata[forward ? l : layers->len - 1 - l];

          for (guint i = 0; i < layer->len; i++)
            weigh (box_at (layer, i), forward);
          sort_layer (layer);
        }

      crossings = count_crossings (layers);
      for (guint i = 0; i < boxes->len && crossings < fewest; i++)
        best[i] = box_at (boxes, i)->place;
      fewest = MIN (fewest, crossings);
    }

  for (guint i = 0; i < boxes->len; i++)
    box_at (boxes, i)->weight = best[i];
  for (guint l = 0; l < layers->len; l++)
    sort_layer (layers->pdata[l]);
}

/* Stacks a layer in its order, each box as near as it can be to the top of its first neighbour:
 * ports are at the top, so that makes the main path a straight line. */
static void
stack_layer (const GPtrArray *layer, gboolean forward)
{
  int floor = MARGIN;

  for (guint i = 0; i < layer->len; i++)
    {
      Box *box = box_at (layer, i);
      const GPtrArray *neighbours = forward ? box->before : box->after;
      int wanted = neighbours->len > 0 ? G_MAXINT : box->y;

      for (guint j = 0; j < neighbours->len; j++)
        wanted = MIN (wanted, box_at (neighbours, j)->y);
      box->y = MAX (floor, wanted);
      floor = box->y + box->size.height + ROW_GAP;
    }
}

static void
lay_out_all (GPtrArray *boxes)
{
  g_autoptr (GPtrArray) layers = NULL;
  int x = MARGIN;

  shorten_links (boxes);
  add_lanes (boxes);
  layers = make_layers (boxes);
  reduce_crossings (boxes, layers);

  for (guint l = 0; l < layers->len; l++)
    {
      const GPtrArray *layer = layers->pdata[l];
      int width = 0;

      for (guint i = 0; i < layer->len; i++)
        {
          box_at (layer, i)->x = x;
          box_at (layer, i)->y = MARGIN;
          width = MAX (width, box_at (layer, i)->size.width);
        }
      x += width + LAYER_GAP;
    }
  for (guint l = layers->len; l > 0; l--)
    stack_layer (layers->pdata[l - 1], FALSE);
  for (guint l = 0; l < layers->len; l++)
    stack_layer (layers->pdata[l], TRUE);
}

static int
compare_tops (gconstpointer a, gconstpointer b)
{
  int first = (*(Box *const *) a)->y;
  int second = (*(Box *const *) b)->y;

  return (first > second) - (first < second);
}

/* Moves @box down until it is clear of all those that are placed, and adds it to them. */
static void
settle (Box *box, GPtrArray *placed)
{
  g_ptr_array_sort (placed, compare_tops);
  for (guint i = 0; i < placed->len; i++)
    {
      const Box *other = box_at (placed, i);

      if (box->x < other->x + other->size.width + ROW_GAP
          && other->x < box->x + box->size.width + ROW_GAP
          && box->y < other->y + other->size.height + ROW_GAP
          && other->y < box->y + box->size.height + ROW_GAP)
        box->y = other->y + other->size.height + ROW_GAP;
    }
  box->component->placed = TRUE;
  g_ptr_array_add (placed, box);
}

/* Returns: whether @box has a placed neighbour on that side, and is now beside it. */
static gboolean
move_beside (Box *box, gboolean after_inputs)
{
  const GPtrArray *neighbours = after_inputs ? box->before : box->after;
  gboolean found = FALSE;

  for (guint i = 0; i < neighbours->len; i++)
    {
      const Box *other = box_at (neighbours, i);
      int x = after_inputs ? other->x + other->size.width + LAYER_GAP
                           : other->x - LAYER_GAP - box->size.width;

      if (!other->component->placed)
        continue;
      if (!found)
        box->y = other->y;
      if (!found || (after_inputs ? x > box->x : x < box->x))
        box->x = x;
      found = TRUE;
    }
  return found;
}

/* Grows the drawing from what is placed, downstream and upstream in turn. A part that touches
 * nothing placed starts at the left margin. */
static void
lay_out_rest (GPtrArray *boxes, GPtrArray *placed)
{
  while (placed->len < boxes->len)
    {
      guint before = placed->len;

      for (guint i = 0; i < boxes->len; i++)
        if (!box_at (boxes, i)->component->placed && move_beside (box_at (boxes, i), TRUE))
          settle (box_at (boxes, i), placed);
      for (guint i = boxes->len; i > 0; i--)
        if (!box_at (boxes, i - 1)->component->placed && move_beside (box_at (boxes, i - 1), FALSE))
          settle (box_at (boxes, i - 1), placed);

      for (guint i = 0; i < boxes->len && placed->len == before; i++)
        if (!box_at (boxes, i)->component->placed)
          {
            box_at (boxes, i)->x = box_at (boxes, i)->y = MARGIN;
            settle (box_at (boxes, i), placed);
          }
    }
}

void
mr_mapping_lay_out (MrMapping *mapping, const MrProject *project, MrLayoutMode mode,
                    MrMeasureFunc measure, gpointer data)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (project, mapping);
  g_autoptr (GPtrArray) boxes =
      make_boxes (analysis, measure != NULL ? measure : estimate_size, data);
  g_autoptr (GPtrArray) placed = g_ptr_array_new ();

  for (guint i = 0; i < boxes->len && mode == MR_LAYOUT_UNPLACED; i++)
    if (box_at (boxes, i)->component->placed)
      g_ptr_array_add (placed, boxes->pdata[i]);

  if (placed->len > 0)
    lay_out_rest (boxes, placed);
  else
    lay_out_all (boxes);

  for (guint i = 0; i < boxes->len && box_at (boxes, i)->component != NULL; i++)
    {
      const Box *box = box_at (boxes, i);

      box->component->x = box->x;
      box->component->y = box->y;
      box->component->placed = TRUE;
    }
}

/* Adds the box of @root after those that lead to it. A link that would close a cycle is left out.
 */
static void
add_in_order (GPtrArray *boxes, Box **by_place, GPtrArray **incoming, guint root)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GHashTable) entered = g_hash_table_new (NULL, NULL); /* place -> links followed */

  g_array_append_val (path, root);
  while (path->len > 0)
    {
      guint place = g_array_index (path, guint, path->len - 1);
      guint next = GPOINTER_TO_UINT (g_hash_table_lookup (entered, GUINT_TO_POINTER (place)));
      const MrLayoutLink *link = next < incoming[place]->len ? incoming[place]->pdata[next] : NULL;

      g_hash_table_insert (entered, GUINT_TO_POINTER (place), GUINT_TO_POINTER (next + 1));
      if (link == NULL)
        {
          by_place[place] = add_box (boxes);
          g_array_set_size (path, path->len - 1);
        }
      else if (by_place[link->from] == NULL
               && !g_hash_table_contains (entered, GUINT_TO_POINTER (link->from)))
        g_array_append_val (path, link->from);
    }
}

static GArray *
list_lanes (const Box *last)
{
  GArray *lanes = g_array_new (FALSE, FALSE, sizeof (MrLayoutPoint));

  for (const Box *lane = last; lane->is_lane; lane = box_at (lane->before, 0))
    g_array_prepend_vals (lanes, &(MrLayoutPoint){ lane->x, lane->y }, 1);
  return lanes;
}

void
mr_graph_lay_out (MrLayoutPlace *places, guint n_places, GArray *links)
{
  g_autoptr (GPtrArray) boxes = g_ptr_array_new_with_free_func (free_box);
  g_autoptr (GPtrArray) incoming =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autofree Box **by_place = g_new0 (Box *, n_places + 1);
  g_autofree guint *ports = g_new0 (guint, links->len + 1); /* from 1; 0 where left out */

  for (guint i = 0; i < n_places; i++)
    g_ptr_array_add (incoming, g_ptr_array_new ());
  for (guint i = 0; i < links->len; i++)
    g_ptr_array_add (incoming->pdata[g_array_index (links, MrLayoutLink, i).to],
                     &g_array_index (links, MrLayoutLink, i));
  for (guint i = 0; i < n_places; i++)
    if (by_place[i] == NULL)
      add_in_order (boxes, by_place, (GPtrArray **) incoming->pdata, i);

  for (guint i = 0; i < n_places; i++)
    {
      box_at (boxes, i)->place = i;
      by_place[i]->size = places[i].size;
    }
  for (guint i = 0; i < links->len; i++)
    {
      Box *from = by_place[g_array_index (links, MrLayoutLink, i).from];
      Box *to = by_place[g_array_index (links, MrLayoutLink, i).to];

      if (from->place >= to->place)
        continue;
      g_ptr_array_add (to->before, from);
      g_ptr_array_add (from->after, to);
      ports[i] = to->before->len;
    }
  for (guint i = 0; i < n_places; i++)
    for (guint port = 0; port < box_at (boxes, i)->before->len; port++)
      box_at (boxes, i)->layer =
          MAX (box_at (boxes, i)->layer, box_at (box_at (boxes, i)->before, port)->layer + 1);

  lay_out_all (boxes);
  for (guint i = 0; i < n_places; i++)
    {
      places[i].x = by_place[i]->x;
      places[i].y = by_place[i]->y;
    }
  for (guint i = 0; i < links->len; i++)
    {
      MrLayoutLink *link = &g_array_index (links, MrLayoutLink, i);

      link->lanes =
          ports[i] > 0 ? list_lanes (box_at (by_place[link->to]->before, ports[i] - 1)) : NULL;
    }
}
