"""The tests of scikit-learn 1.9 and 1.10 that bagwood does not pass, by reason."""

DIFFERENCES = {
    "relies on scikit-learn's private names or types": """
        test_build_pruned_tree_infinite_loop test_build_pruned_tree_py test_class_weights_forest
        test_max_samples_consistency test_iforest_chunks_works?
        test_max_samples_geq_one test_oob_not_computed_twice
        test_mse_criterion_object_segfault_smoke_test test_validate_y_class_weight
        test_categorical_features_mixed_containers test_categorical_from_dtype_propagated_to_trees
        test_categorical_preprocessor_preserves_feature_order test_fit_categorical_missing_values
        test_fit_categorical_raw_labels_are_reencoded test_*random_splitter*_categorical
        test_extratrees_high_cardinality_categorical
    """,
    "pins scikit-learn's random stream": """
        test_forest_multioutput_integral_regression_target test_importances_asymptotic
        test_forest_regressor_oob[[]True-X0-y0-0.7-*-RandomForestRegressor]
    """,
    # scikit-learn's own bag misses this bound of 0.1 for 9% of 100 seeds, and ours for 12% of 300.
    # The mean gap is 0.075 for both. test_against_sklearn.py compares the two over many seeds.
    "bounds a score that depends on the seed": "test_oob_score_regression",
    "values are not rounded to float32": "test_almost_constant_feature test_big_input",
    "a float max_samples is a fraction of the rows": """
        test_draw_indices_using_sample_weight[[]0.8-*
        test_invalid_sample_weight_max_samples_bootstrap_combinations
    """,
    "a member never gets the rows that it did not draw, not even with weight 0": """
        test_draw_indices_using_sample_weight[[]10-*-True-Bagging*
    """,
    "a sample of one class gives a constant member": """
        test_draw_indices_using_sample_weight[[]10-*-False-BaggingClassifier]
    """,
    "trees grow on the core's threads, not through joblib": "test_backend_respected",
    "pins the order in which a mean is rounded": "test_1d_opposite_monotonicity_cst_data",
    "has two faults, and expects the other's error": "test_tree.test_error",
    "a warm start refuses other outputs": """
        test_class_weight_errors[[]RandomForest* test_class_weight_errors[[]ExtraTrees*
    """,
    "expects a refusal of input that bagwood takes": """
        test_huge_allocations test_missing_value_errors test_predict_sparse_int64_indices_raises
        test_*categorical*absolute_error* test_warm_start_with_categorical_features_raises
        test_decision_tree_best_splitter_rejects_categorical_limits
    """,
}
