#include "model/prune.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace bagwood {
namespace {

/// What a node's subtree has as it stands.
struct Branch {
  double own_risk = 0;  ///< As a leaf: its impurity times its share of the weight.
  double leaf_risk = 0;
  double leaves = 1;
  std::size_t parent = 0;
  std::size_t end = 0;  ///< The node after the subtree, in preorder.
  bool is_gone = false;

  double strength() const { return (own_risk - leaf_risk) / (leaves - 1); }
};

void sum_children(const PlainTree& tree, std::vector<Branch>& branches, std::size_t index) {
  const Branch& left = branches[index + 1];
  const Branch& right = branches[tree.nodes[index].right];
  branches[index].leaf_risk = left.leaf_risk + right.leaf_risk;
  branches[index].leaves = left.leaves + right.leaves;
}

std::vector<Branch> measure(const PlainTree& tree) {
  std::vector<Branch> branches(tree.nodes.size());
  for (std::size_t index = branches.size(); index-- > 0;) {
    const PlainNode& node = tree.nodes[index];
    Branch& branch = branches[index];
    branch.leaf_risk = branch.own_risk =
        node.statistics.weight / tree.nodes[0].statistics.weight * node.statistics.impurity;
    branch.end = node.is_leaf() ? index + 1 : branches[node.right].end;
    if (node.is_leaf()) continue;
    branches[index + 1].parent = branches[node.right].parent = index;
    sum_children(tree, branches, index);
  }
  return branches;
}

}  // namespace

PruningPath prune(PlainTree& tree, double alpha) {
  std::vector<Branch> branches = measure(tree);
  PruningPath path{{0}, {branches[0].leaf_risk}};

  // Cutting the weakest link only strengthens its ancestors, so a stale entry is a lower bound
  // and can be put right when it comes to the top.
  using Link = std::pair<double, std::size_t>;
  std::priority_queue<Link, std::vector<Link>, std::greater<>> links;
  for (std::size_t index = 0; index < branches.size(); ++index) {
    if (!tree.nodes[index].is_leaf()) links.emplace(branches[index].strength(), index);
  }

  while (!links.empty() && links.top().first <= alpha) {
    const auto [strength, index] = links.top();
    links.pop();
    Branch& branch = branches[index];
    if (branch.is_gone) continue;
    if (branch.strength() > strength) {
      links.emplace(branch.strength(), index);
      continue;
    }
    for (std::size_t below = index + 1; below < branch.end;) {
      branches[below].is_gone = true;
      below = tree.nodes[below].is_leaf() ? branches[below].end : below + 1;
    }
    tree.nodes[index].right = 0;
    branch.leaf_risk = branch.own_risk;
    branch.leaves = 1;
    for (std::size_t above = index; above != 0;) {
      above = branches[above].parent;
      sum_children(tree, branches, above);
    }
    path.ccp_alphas.push_back(std::max(strength, path.ccp_alphas.back()));
    path.impurities.push_back(std::max(branches[0].leaf_risk, path.impurities.back()));
  }
  return path;
}

}  // namespace bagwood
