// A space is a treap of the addresses at which the value changes. It changes the nodes that it owns in place, and
// copies the others first. Priorities come from the seeded hash, so no input can make a tree deep.
#include "profile/perf/address_space.h"

#include "base/hash_map.h"

enum side { LOWER, HIGHER };

// Node 0 stands for none.
struct space_node {
    uint64_t address;
    uint32_t value, owner, priority;
    uint32_t children[2];
};

// Where a subtree is to be hung. The pool moves as it grows, so this is no pointer.
struct hook {
    uint32_t parent;  // 0 for the root.
    enum side side;
};

void space_pool_deinit(struct space_pool *pool) {
    vec_deinit(&pool->nodes);
}

static uint32_t add_node(struct space_pool *pool, struct space_node node) {
    if (!pool->nodes.count)
        vec_push(&pool->nodes, (struct space_node){0});
    vec_push(&pool->nodes, node);
    return (uint32_t)pool->nodes.count - 1;
}

static uint32_t add_boundary(struct space_pool *pool, uint32_t owner, uint64_t address, uint32_t value) {
    uint32_t priority = (uint32_t)hash_bytes((struct str){(const char *)&address, sizeof address});
    return add_node(pool, (struct space_node){address, value, owner, priority});
}

static void hang(struct space_pool *pool, uint32_t *root, struct hook hook, uint32_t subtree) {
    *(hook.parent ? &pool->nodes.items[hook.parent].children[hook.side] : root) = subtree;
}

// Hangs `node`, or a copy that `owner` may change, and moves the hook to its child on `side`. Returns that child.
static uint32_t descend(struct space_pool *pool, uint32_t owner, uint32_t *root, struct hook *hook, uint32_t node,
                        enum side side) {
    struct space_node copy = pool->nodes.items[node];
    if (copy.owner != owner) {
        copy.owner = owner;
        node = add_node(pool, copy);
    }
    hang(pool, root, *hook, node);
    *hook = (struct hook){node, side};
    return copy.children[side];
}

// Parts `tree` into the nodes below and above `address`. One that is at it goes to `side_of_equal`.
static void split(struct space_pool *pool, uint32_t owner, uint32_t tree, uint64_t address, enum side side_of_equal,
                  uint32_t parts[2]) {
    struct hook hooks[2] = {0};
    while (tree) {
        uint64_t here = pool->nodes.items[tree].address;
        enum side side = here == address ? side_of_equal : here < address ? LOWER : HIGHER;
        tree = descend(pool, owner, &parts[side], &hooks[side], tree, side == LOWER ? HIGHER : LOWER);
    }
    hang(pool, &parts[LOWER], hooks[LOWER], 0);
    hang(pool, &parts[HIGHER], hooks[HIGHER], 0);
}

static uint32_t join(struct space_pool *pool, uint32_t owner, uint32_t lower, uint32_t higher) {
    uint32_t root = 0;
    struct hook hook = {0};
    while (lower && higher) {
        if (pool->nodes.items[lower].priority > pool->nodes.items[higher].priority)
            lower = descend(pool, owner, &root, &hook, lower, HIGHER);
        else
            higher = descend(pool, owner, &root, &hook, higher, LOWER);
    }
    hang(pool, &root, hook, lower ? lower : higher);
    return root;
}

void space_set(struct space_pool *pool, struct address_space *space, uint64_t start, uint64_t end, uint32_t value) {
    if (end <= start)
        return;
    if (!space->owner)
        space->owner = ++pool->last_owner;
    uint32_t owner = space->owner, value_after = (uint32_t)space_find(pool, *space, end).value;
    uint32_t at_start[2] = {0}, at_end[2] = {0};
    split(pool, owner, space->root, start, HIGHER, at_start);
    split(pool, owner, at_start[HIGHER], end, LOWER, at_end);
    uint32_t lower = join(pool, owner, at_start[LOWER], add_boundary(pool, owner, start, value));
    uint32_t higher = join(pool, owner, add_boundary(pool, owner, end, value_after), at_end[HIGHER]);
    space->root = join(pool, owner, lower, higher);
}

struct span space_find(const struct space_pool *pool, struct address_space space, uint64_t address) {
    struct span found = {0, UINT64_MAX, 0};
    for (uint32_t index = space.root; index;) {
        const struct space_node *node = &pool->nodes.items[index];
        if (node->address <= address)
            found = (struct span){node->address, found.end, node->value};
        else
            found.end = node->address;
        index = node->children[node->address <= address ? HIGHER : LOWER];
    }
    return found;
}

struct address_space space_fork(struct address_space *space) {
    space->owner = 0;
    return *space;
}
