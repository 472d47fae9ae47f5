#include "model/mr-drawing.h"

#include "base/mr-html.h"
#include "model/mr-layout.h"

#define WIDTH 190
#define HEAD 42
#define LINE 16
#define ROW 20
#define PAD 9
#define BORDER 16      /* around the whole */
#define LAYOUT_EDGE 40 /* where the layout starts */
#define SUMMARY_LINES 3
/* Text is not measured, so these are what fits in a wide font. */
#define NAME_CHARS 21
#define NOTE_CHARS 29

typedef struct
{
  MrDrawingBox box;
  GPtrArray *summary; /* its lines */
  GArray *rows;       /* MrDrawingRow */
} Box;

typedef struct
{
  const char *label;
  MrMark mark;
} Wire;

struct _MrDrawing
{
  GStringChunk *texts;
  GArray *boxes;
  GArray *links; /* MrLayoutLink */
  GArray *wires; /* Wire, for each of those */
};

static const struct
{
  const char *class, *sign, *word;
} marks[] = {
  [MR_MARK_NONE] = { "", "", "" },
  [MR_MARK_ADDED] = { "marked added", "+", N_ ("added") },
  [MR_MARK_REMOVED] = { "marked removed", "−", N_ ("removed") },
  [MR_MARK_CHANGED] = { "marked changed", "≠", N_ ("changed") },
};

static void
clear_box (gpointer data)
{
  g_ptr_array_unref (((Box *) data)->summary);
  g_array_unref (((Box *) data)->rows);
}

MrDrawing *
mr_drawing_new (void)
{
  MrDrawing *self = g_new (MrDrawing, 1);

  self->texts = g_string_chunk_new (1024);
  self->boxes = g_array_new (FALSE, FALSE, sizeof (Box));
  g_array_set_clear_func (self->boxes, clear_box);
  self->links = g_array_new (FALSE, FALSE, sizeof (MrLayoutLink));
  self->wires = g_array_new (FALSE, FALSE, sizeof (Wire));
  return self;
}

void
mr_drawing_free (MrDrawing *self)
{
  g_array_unref (self->boxes);
  g_array_unref (self->links);
  g_array_unref (self->wires);
  g_string_chunk_free (self->texts);
  g_free (self);
}

static const char *
keep (MrDrawing *self, const char *text)
{
  g_autofree char *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;

  return valid != NULL ? g_string_chunk_insert (self->texts, valid) : NULL;
}

/* Returns: where @text has filled @room, in which a wide character counts twice. */
static const char *
find_end (const char *text, int room)
{
  for (; *text != '\0'; text = g_utf8_next_char (text))
    if ((room -= g_unichar_iswide (g_utf8_get_char (text)) ? 2 : 1) < 0)
      break;
  return text;
}

static char *
shorten (const char *text, int room)
{
  if (*find_end (text, room) == '\0')
    return g_strdup (text);
  return g_strdup_printf ("%.*s…", (int) (find_end (text, room - 1) - text), text);
}

static GPtrArray *
wrap (const char *text)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);

  while (text != NULL && *text != '\0')
    {
      const char *end = find_end (text, NOTE_CHARS);
      const char *space = g_strrstr_len (text, end - text, " ");

      if (*end == '\0' || lines->len == SUMMARY_LINES - 1)
        {
          g_ptr_array_add (lines, shorten (text, NOTE_CHARS));
          break;
        }
      end = space != NULL && *end != ' ' ? space + 1 : end;
      g_ptr_array_add (lines, g_strndup (text, (gsize) (end - text)));
      text = end + strspn (end, " ");
    }
  return lines;
}

guint
mr_drawing_add_box (MrDrawing *self, MrDrawingBox box)
{
  Box own = { .box = { keep (self, box.name), keep (self, box.subtitle), keep (self, box.summary),
                       keep (self, box.href), keep (self, box.look), box.mark },
              .rows = g_array_new (FALSE, FALSE, sizeof (MrDrawingRow)) };

  own.summary = wrap (own.box.summary);
  g_array_append_val (self->boxes, own);
  return self->boxes->len - 1;
}

void
mr_drawing_add_row (MrDrawing *self, guint box, MrDrawingRow row)
{
  row.name = keep (self, row.name);
  row.note = keep (self, row.note);
  row.tip = keep (self, row.tip);
  g_array_append_val (g_array_index (self->boxes, Box, box).rows, row);
}

void
mr_drawing_add_link (MrDrawing *self, guint from, guint to, const char *label, MrMark mark)
{
  MrLayoutLink link = { .from = from, .to = to };
  Wire wire = { keep (self, label), mark };

  g_array_append_val (self->links, link);
  g_array_append_val (self->wires, wire);
}

static int
get_rows_top (const Box *box)
{
  return HEAD + (box->summary->len > 0 ? (int) box->summary->len * LINE + 8 : 0);
}

static int
get_height (const Box *box)
{
  return get_rows_top (box) + (box->rows->len > 0 ? (int) box->rows->len * ROW + 6 : 0);
}

static void
append_text (GString *out, const char *class, int x, int y, const char *text, int room)
{
  g_autofree char *shown = text != NULL ? shorten (text, room) : NULL;

  if (shown != NULL)
    mr_html_append (out, "<text class=\"%s\" x=\"%d\" y=\"%d\">%s</text>", class, x, y, shown);
}

static void
append_row (GString *out, const MrDrawingRow *row, int y)
{
  g_autofree char *note = shorten (row->note != NULL ? row->note : "", 11);
  int indent = row->mark != MR_MARK_NONE ? 12 : 0;
  int room = 24 - (int) g_utf8_strlen (note, -1) - indent / 6;

  mr_html_append (out, "<g class=\"%s\"><title>%s%s%s</title>", marks[row->mark].class, row->name,
                  row->tip != NULL ? " = " : "", row->tip);
  if (row->mark != MR_MARK_NONE)
    {
      mr_html_append (out, "<rect class=\"band\" y=\"%d\" width=\"%d\" height=\"%d\"/>", y, WIDTH,
                      ROW);
      append_text (out, "sign", PAD - 3, y + 14, marks[row->mark].sign, 1);
    }
  append_text (out, row->key ? "key" : "", PAD + indent, y + 14, row->name, room);
  mr_html_append (out, "<text class=\"note\" text-anchor=\"end\" x=\"%d\" y=\"%d\">%s</text></g>",
                  WIDTH - PAD, y + 14, note);
}

static void
append_box (GString *out, const Box *self, const MrLayoutPlace *place)
{
  const MrDrawingBox *box = &self->box;

  if (box->href != NULL)
    mr_html_append (out, "<a href=\"%s\">", box->href);
  mr_html_append (out, "<g class=\"%s %s\" transform=\"translate(%d %d)\"><title>%s", box->look,
                  marks[box->mark].class, place->x, place->y, box->name);
  if (box->mark != MR_MARK_NONE)
    mr_html_append (out, " (%s)", _ (marks[box->mark].word));
  mr_html_append (out, "\n%s\n%s</title>", box->subtitle, box->summary);
  mr_html_append (out,
                  "<rect class=\"card\" width=\"%d\" height=\"%d\" rx=\"5\"/>"
                  "<rect class=\"head\" width=\"%d\" height=\"%d\" rx=\"5\"/>",
                  WIDTH, place->size.height, WIDTH, HEAD);
  append_text (out, "name", PAD, 18, box->name, NAME_CHARS - (box->mark != MR_MARK_NONE ? 2 : 0));
  append_text (out, "note", PAD, 34, box->subtitle, NOTE_CHARS);
  if (box->mark != MR_MARK_NONE)
    append_text (out, "sign", WIDTH - 20, 18, marks[box->mark].sign, 1);
  for (guint i = 0; i < self->summary->len; i++)
    append_text (out, "note", PAD, HEAD + LINE + (int) i * LINE, self->summary->pdata[i],
                 NOTE_CHARS);
  for (guint i = 0; i < self->rows->len; i++)
    append_row (out, &g_array_index (self->rows, MrDrawingRow, i),
                get_rows_top (self) + 3 + (int) i * ROW);
  mr_html_append (out, "<rect class=\"edge\" width=\"%d\" height=\"%d\" rx=\"5\"/></g>", WIDTH,
                  place->size.height);
  g_string_append (out, box->href != NULL ? "</a>\n" : "\n");
}

static void
append_curve (GString *out, MrLayoutPoint from, MrLayoutPoint to)
{
  int middle = (from.x + to.x) / 2;

  mr_html_append (out, "C%d %d %d %d %d %d", middle, from.y, middle, to.y, to.x, to.y);
}

/* It arrives @offset below the top of its box. One that runs backwards goes over the top. */
static void
append_link (GString *out, const MrLayoutLink *link, const Wire *wire, const MrLayoutPlace *places,
             int offset)
{
  const MrLayoutPlace *from = &places[link->from];
  const MrLayoutPlace *to = &places[link->to];
  MrLayoutPoint at = { from->x + WIDTH, from->y + HEAD / 2 };
  MrLayoutPoint end = { to->x - 7, to->y + offset };

  mr_html_append (out, "<g class=\"%s\"><path class=\"wire\" d=\"M%d %d", marks[wire->mark].class,
                  at.x, at.y);
  for (guint i = 0; link->lanes != NULL && i < link->lanes->len; i++)
    {
      MrLayoutPoint lane = g_array_index (link->lanes, MrLayoutPoint, i);

      lane.y += HEAD / 2 - 5;
      append_curve (out, at, lane);
      at = (MrLayoutPoint){ lane.x + WIDTH, lane.y };
      mr_html_append (out, "H%d", at.x);
    }
  if (end.x > at.x)
    append_curve (out, at, end);
  else
    mr_html_append (out, "h8V%dH%dV%dh5", MIN (from->y, to->y) - 10, end.x - 5, end.y);
  mr_html_append (out, "\"/><path class=\"tip\" d=\"M%d %dl7 4l-7 4z\"/>", end.x, end.y - 4);
  if (wire->label != NULL)
    {
      g_autofree char *label = shorten (wire->label, 11);

      mr_html_append (out,
                      "<text class=\"note\" text-anchor=\"end\" x=\"%d\" y=\"%d\">"
                      "<title>%s</title>%s</text>",
                      end.x - 2, end.y - 4, wire->label, label);
    }
  g_string_append (out, "</g>\n");
}

static int
get_approach (const MrLayoutLink *link, const MrLayoutPlace *places)
{
  return link->lanes != NULL && link->lanes->len > 0
             ? g_array_index (link->lanes, MrLayoutPoint, link->lanes->len - 1).y
             : places[link->from].y;
}

static int
compare_approaches (gconstpointer a, gconstpointer b, gpointer places)
{
  return get_approach (*(MrLayoutLink *const *) a, places)
         - get_approach (*(MrLayoutLink *const *) b, places);
}

/* The links into a box arrive in the order in which they come near it, so that they do not cross.
 */
static void
append_links (GString *out, const MrDrawing *self, const GArray *links, MrLayoutPlace *places)
{
  g_autofree int *counts = g_new0 (int, self->boxes->len + 1);
  g_autofree int *drawn = g_new0 (int, self->boxes->len + 1);
  g_autoptr (GPtrArray) sorted = g_ptr_array_new ();

  for (guint i = 0; i < links->len; i++)
    {
      counts[g_array_index (links, MrLayoutLink, i).to]++;
      g_ptr_array_add (sorted, &g_array_index (links, MrLayoutLink, i));
    }
  g_ptr_array_sort_with_data (sorted, compare_approaches, places);
  for (guint i = 0; i < sorted->len; i++)
    {
      const MrLayoutLink *link = sorted->pdata[i];

      append_link (
          out, link,
          &g_array_index (self->wires, Wire, link - &g_array_index (links, MrLayoutLink, 0)),
          places, (2 * drawn[link->to]++ + 1) * HEAD / (2 * counts[link->to]));
    }
}

static MrSize
measure_all (const MrLayoutPlace *places, guint n_places, const GArray *links)
{
  MrSize far = { LAYOUT_EDGE, LAYOUT_EDGE };

  for (guint i = 0; i < n_places; i++)
    {
      far.width = MAX (far.width, places[i].x + WIDTH);
      far.height = MAX (far.height, places[i].y + places[i].size.height);
    }
  for (guint i = 0; i < links->len; i++)
    {
      const GArray *lanes = g_array_index (links, MrLayoutLink, i).lanes;

      for (guint j = 0; lanes != NULL && j < lanes->len; j++)
        far.height = MAX (far.height, g_array_index (lanes, MrLayoutPoint, j).y + HEAD / 2);
    }
  return (MrSize){ far.width - LAYOUT_EDGE + 2 * BORDER, far.height - LAYOUT_EDGE + 2 * BORDER };
}

char *
mr_drawing_to_svg (const MrDrawing *self, const char *title)
{
  g_autofree MrLayoutPlace *places = g_new0 (MrLayoutPlace, self->boxes->len + 1);
  g_autoptr (GArray) links = g_array_copy (self->links);
  GString *out = g_string_new (NULL);
  MrSize size;

  for (guint i = 0; i < self->boxes->len; i++)
    places[i].size = (MrSize){ WIDTH, get_height (&g_array_index (self->boxes, Box, i)) };
  mr_graph_lay_out (places, self->boxes->len, links);
  size = measure_all (places, self->boxes->len, links);

  /* It shrinks to fit its page for as long as it can be read, and then scrolls. */
  mr_html_append (out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"drawing\" role=\"group\" "
                  "aria-label=\"%s\" viewBox=\"%d %d %d %d\" "
                  "style=\"max-width:%dpx;min-width:%dpx\">\n",
                  title, LAYOUT_EDGE - BORDER, LAYOUT_EDGE - BORDER, size.width, size.height,
                  size.width, size.width / 3 * 2);
  append_links (out, self, links, places);
  for (guint i = 0; i < self->boxes->len; i++)
    append_box (out, &g_array_index (self->boxes, Box, i), &places[i]);
  for (guint i = 0; i < links->len; i++)
    g_clear_pointer (&g_array_index (links, MrLayoutLink, i).lanes, g_array_unref);
  g_string_append (out, "</svg>\n");
  return g_string_free (out, FALSE);
}
