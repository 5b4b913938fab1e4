// The PCIe PMU: each slot has a main counter and an extension counter that holds its divisor.
#include "arch/vendor.h"
#include "base/text.h"

enum { EXTENSION_BIT = 0x10000 };

static const struct metric_definition latency = {
    .name = "pcie_latency",
    .formula = "event / divisor",
    .unit = "latency per packet",
    .style = STYLE_RATIO,
};

static const struct metric_definition bandwidth = {
    .name = "pcie_bandwidth",
    .formula = "event / divisor",
    .unit = "bandwidth (flux / time)",
    .style = STYLE_PLAIN,
    .higher_is_better = true,
};

static bool owns(struct machine *machine, struct pmu *pmu)
{
    (void)machine;
    return text_starts_with(pmu->name, "hisi_pcie");
}

// The filters, in the other config words, stay as they are: events with different ones are not related.
static const struct metric_definition *ratio(const struct attr *attr, struct attr *divisor)
{
    if (attr->config[0] & EXTENSION_BIT)
        return NULL;
    *divisor = *attr;
    divisor->config[0] |= EXTENSION_BIT;
    const bool is_latency = (attr->config[0] & 0xf0) == 0x10;
    return is_latency ? &latency : &bandwidth;
}

const struct vendor vendor_hisilicon = {.owns = owns, .counters = 8, .ratio = ratio};
