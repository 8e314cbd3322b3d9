#include "store/removal.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "store/listing.h"
#include "store/store.h"
#include "store/update.h"

enum naming { NAMES_NO_ID, NAMES_ABSENT_ID, NAMES_ENTRY };

// Sets `marks` for the entries that `id` leads to.
static enum naming mark_entries(struct removal *removal, const struct inventory *inventory, struct str id,
                                bool *marks) {
    str_list parts = {0};
    enum naming naming =
        store_find_by_id_text(removal->store, id, &removal->arena, &parts) ? NAMES_ABSENT_ID : NAMES_NO_ID;
    vec_for (path, &parts) {
        const struct inventory_entry *entry = inventory_entry_of(inventory, *path);
        if (entry) {
            marks[entry - inventory->entries.items] = true;
            naming = NAMES_ENTRY;
        }
    }
    vec_deinit(&parts);
    return naming;
}

static bool refuse_id(struct str text, struct error *err) {
    return error_set(err, "'%.*s' is no build ID; `psym store list` shows the IDs", STR_ARG(text));
}

// Only the parts that the inventory saw are removed. One that has been added since then stays.
static bool remove_entry(struct removal *removal, const struct inventory_entry *entry, struct error *err) {
    vec_for (part, &entry->parts)
        if (!removal->is_dry_run && unlink(part->path.data) != 0 && errno != ENOENT)
            return error_from_errno(err, part->path.data) || error_prefix(err, "cannot remove");
    buffer_append_str(&removal->log, removal->is_dry_run ? STR("would remove ") : STR("removed "));
    text_append_printable(&removal->log, listing_title(&removal->arena, entry));
    buffer_format(&removal->log, ", %s\n", listing_size(&removal->arena, entry->size).data);
    removal->removed_count++;
    removal->removed_bytes += entry->size;
    removal->kept_count--;
    removal->kept_bytes -= entry->size;
    return true;
}

static bool remove_named(struct removal *removal, const struct inventory *inventory, const str_list *ids,
                         struct error *err) {
    bool *is_named = arena_alloc(&removal->arena, inventory->entries.count, sizeof(bool));
    vec_for (id, ids) {
        enum naming naming = mark_entries(removal, inventory, *id, is_named);
        if (naming == NAMES_NO_ID)
            return refuse_id(*id, err);
        if (naming == NAMES_ABSENT_ID)
            return error_set(err, "%.*s is not in the store at %s", STR_ARG(*id), removal->store);
    }
    vec_for (entry, &inventory->entries)
        if (is_named[entry - inventory->entries.items] && !remove_entry(removal, entry, err))
            return false;
    return true;
}

static int compare_ages(const void *left, const void *right) {
    const struct inventory_entry *a = left, *b = right;
    int order = compare_times(a->added, b->added);
    return order ? order : str_compare(a->directory, b->directory);
}

// Another machine's clock may have dated an entry in the future.
static uint64_t age_of(const struct inventory_entry *entry) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec > entry->added.tv_sec ? (uint64_t)now.tv_sec - (uint64_t)entry->added.tv_sec : 0;
}

static bool remove_beyond(struct removal *removal, const struct inventory *inventory, struct prune_limits limits,
                          const str_list *keep, struct error *err) {
    bool *is_kept = arena_alloc(&removal->arena, inventory->entries.count, sizeof(bool));
    vec_for (id, keep) {
        enum naming naming = mark_entries(removal, inventory, *id, is_kept);
        if (naming == NAMES_NO_ID)
            return refuse_id(*id, err);
        if (naming == NAMES_ABSENT_ID)
            vec_push(&removal->warnings,
                     str_format(&removal->arena, "%.*s is to be kept, but is not in the store", STR_ARG(*id)));
    }
    VEC(struct inventory_entry) by_age = {0};
    vec_for (entry, &inventory->entries)
        if (!is_kept[entry - inventory->entries.items])
            vec_push(&by_age, *entry);
    vec_sort(&by_age, compare_ages);
    bool succeeded = true;
    vec_for (entry, &by_age)
        if (succeeded && (age_of(entry) >= limits.seconds || removal->kept_bytes > limits.bytes))
            succeeded = remove_entry(removal, entry, err);
    vec_deinit(&by_age);
    if (succeeded && removal->kept_bytes > limits.bytes)
        vec_push(&removal->warnings, STR("the entries to keep are larger than the size limit"));
    return succeeded;
}

static bool start(struct removal *removal, struct inventory *inventory, struct error *err) {
    bool is_readable = inventory_init(inventory, removal->store, err);
    removal->kept_count = inventory->entries.count;
    vec_for (entry, &inventory->entries)
        removal->kept_bytes += entry->size;
    return is_readable;
}

static bool finish(struct removal *removal, struct inventory *inventory, bool succeeded) {
    if (!removal->is_dry_run && (succeeded || removal->removed_count))
        store_sweep(removal->store);
    inventory_deinit(inventory);
    return succeeded;
}

bool removal_by_id(struct removal *removal, const str_list *ids, struct error *err) {
    struct inventory inventory;
    return finish(removal, &inventory, start(removal, &inventory, err) && remove_named(removal, &inventory, ids, err));
}

bool removal_by_limits(struct removal *removal, struct prune_limits limits, const str_list *keep, struct error *err) {
    struct inventory inventory;
    return finish(removal, &inventory,
                  start(removal, &inventory, err) && remove_beyond(removal, &inventory, limits, keep, err));
}

void removal_deinit(struct removal *removal) {
    buffer_deinit(&removal->log);
    vec_deinit(&removal->warnings);
    arena_deinit(&removal->arena);
}
