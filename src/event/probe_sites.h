// Finds the sites of a probe in the files of a target. `file` is the FILE of NAME@FILE, or NULL.
#pragma once

#include "event/probe.h"

typedef VEC(struct probe_site) probe_site_vec;

// A USDT probe, over all the files that have it.
struct usdt_probe {
    const char *name;
    probe_site_vec sites;
};

typedef VEC(struct usdt_probe) usdt_probe_vec;

bool probe_sites_of_function(struct resolver *resolver, const char *name, const char *file,
                             probe_site_vec *sites, struct error *error);

// Every one, in the order of their names.
bool probe_sites_of_usdt(struct resolver *resolver, const char *file, usdt_probe_vec *probes,
                         struct error *error);

loaded_file_vec probe_sites_files(struct arena *arena, const probe_site_vec *sites);
const char *probe_sites_file_names(struct arena *arena, const probe_site_vec *sites); // for messages
