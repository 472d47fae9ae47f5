/* The releases beside the repository. Signal: compare (before, after), with the ids of two
 * MrKnownVersion. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_RELEASES_VIEW (mr_releases_view_get_type ())
G_DECLARE_FINAL_TYPE (MrReleasesView, mr_releases_view, MR, RELEASES_VIEW, AdwBin)

GtkWidget *mr_releases_view_new (MrDocument *document);
