/* Finding the changes that a source makes behind the back of its capture: those that foreign keys
 * cascade, and a table that is emptied.
 *
 * A row is *severed* if it was removed at some time in a cycle, even if it came back. The rows that
 * referred to it, by their replica, are *suspects*. They are read again from the source's snapshot,
 * and those that are gone are severed in turn. */
#pragma once

#include "plan/mr-plan.h"

typedef struct
{
  const MrFeed *parent;
  const char *name;
  /* (nullable): adds the suspects of the parent's severed rows. NULL: only a full sync finds them.
   */
  const char *suspect;
  /* (nullable), where new values in the parent give a row another identity: those values, and the
   * lookup of the identities that hold them. */
  MrFlow *values, *holders;
} MrUnseenLink;

/* A lookup is a flow from the source whose SQL ends with IN, for a list of rows to follow. */
typedef struct
{
  const MrFeed *feed;
  GPtrArray *links; /* MrUnseenLink */
  MrTable *suspects, *asked;
  const char
      *start; /* turns the touched rows into suspects, as a cascade may have met them since */
  const char *sever;  /* (nullable): before that, takes them for severed */
  MrFlow *pending;    /* the suspects that have not been read… */
  const char *settle; /* …and what notes that they have */
  MrFlow *rows;       /* the lookup of rows by their identities */
  gboolean relays; /* a suspect that is still there is severed too, as its values are referred to */
  gboolean all_sever; /* so is each touched row, as capture cannot tell which */
  MrFlow *witness;    /* (nullable): gives an untouched row among the first :mr_1 of the replica */
} MrUnseen;
