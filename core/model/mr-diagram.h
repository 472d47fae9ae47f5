/* What a drawing of a mapping shows: a card for each component, and how columns flow between the
 * cards. A card lists the columns that its component makes, not those that only pass through. */
#pragma once

#include "model/mr-analysis.h"
#include "model/mr-drawing.h"

/* Every card is this wide, and a column of cards starts this far from the one before. */
#define MR_CARD_WIDTH 220
#define MR_CARD_PITCH 300
/* A card with more columns than this starts collapsed, until it is given a place. */
#define MR_CARD_WIDE 16

typedef struct _MrCard MrCard;

typedef struct
{
  MrCard *card;
  guint index; /* in the card */
  const char *name;
  MrType type;
  const char *text; /* (nullable): its expression */
  int item;         /* the index of its item, or -1 */
  gboolean key;
  gboolean unmapped; /* a column of a target's datastore that gets no value */
  gboolean faulty;
  MrMark mark;        /* in a comparison */
  GPtrArray *sources; /* MrFlow: into it */
  GPtrArray *readers; /* MrFlow: out of it */
} MrCardColumn;

/* A column being read by another, or by a condition or an order. */
typedef struct
{
  const MrCardColumn *from;
  const MrCard *card;
  const MrCardColumn *to; /* (nullable): a column of @card */
  MrNodeColumn entry;     /* @from, as it comes out of an input of @card */
} MrFlow;

struct _MrCard
{
  const MrNode *node;
  const char *name;
  char *subtitle;     /* its datastore, or its kind */
  char *summary;      /* (nullable): its condition, or the like */
  char *problem;      /* (nullable): all that is wrong with it, a line for each */
  gboolean failed;    /* an error is among that */
  gboolean collapsed; /* it shows only the columns in use */
  MrMark mark;        /* in a comparison */
  GPtrArray *inputs;  /* the name of each port; a set has a spare one after those connected */
  GPtrArray *outputs; /* what to link from: its name, or SPLIT.BRANCH for each branch */
  GPtrArray *columns; /* MrCardColumn */
  GPtrArray *flows;   /* MrFlow: all into it */
};

typedef struct _MrDiagram MrDiagram;

/* Keeps a reference to @analysis. */
MrDiagram *mr_diagram_new (MrAnalysis *analysis);
void mr_diagram_free (MrDiagram *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDiagram, mr_diagram_free)

const MrAnalysis *mr_diagram_get_analysis (const MrDiagram *self);
/* Returns: (transfer none): MrCard, each after its inputs. */
const GPtrArray *mr_diagram_get_cards (const MrDiagram *self);

/* Whether a collapsed card still shows the column. */
gboolean mr_card_column_is_in_use (const MrCardColumn *self);
/* Returns: (transfer container): each MrFlow on the way from the sources to @self, and from there
 * to the targets. */
GPtrArray *mr_card_column_list_path (const MrCardColumn *self);

typedef struct
{
  const MrNode *node;
  guint port;
} MrHop;

/* Returns: (transfer full): an MrHop for each link that the flow takes, the last one first. */
GArray *mr_flow_list_hops (const MrFlow *self);
