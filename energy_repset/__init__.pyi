from . import datasets as datasets
from . import export as export
from . import plots as plots
from . import plugins as plugins
from . import testing as testing
from .api import select as select
from .core.choice import Choice as Choice
from .core.context import ProblemContext as ProblemContext
from .core.errors import ConfigError as ConfigError
from .core.errors import DataError as DataError
from .core.errors import LimitError as LimitError
from .core.errors import RepSetError as RepSetError
from .core.errors import RepSetWarning as RepSetWarning
from .core.errors import SolverError as SolverError
from .core.explanation import Explanation as Explanation
from .core.features import Features as Features
from .core.protocols import Explainer as Explainer
from .core.protocols import FeatureEngineer as FeatureEngineer
from .core.protocols import RepresentationModel as RepresentationModel
from .core.protocols import ScoreComponent as ScoreComponent
from .core.protocols import SearchAlgorithm as SearchAlgorithm
from .core.result import RepSetResult as RepSetResult
from .core.slicer import TimeSlicer as TimeSlicer
from .explain.axis_aligned import AxisAlignedTreeExplainer as AxisAlignedTreeExplainer
from .explain.oblique import SparseObliqueTreeExplainer as SparseObliqueTreeExplainer
from .features.direct import DirectProfileFeatureEngineer as DirectProfileFeatureEngineer
from .features.joined import JoinedFeatureEngineer as JoinedFeatureEngineer
from .features.pca import PCAFeatureEngineer as PCAFeatureEngineer
from .features.pca import component_table as component_table
from .features.planning import PlanningFeatureEngineer as PlanningFeatureEngineer
from .features.stats import StandardStatsFeatureEngineer as StandardStatsFeatureEngineer
from .io.archive import load as load
from .io.archive import save as save
from .io.reader import read_timeseries as read_timeseries
from .io.workflow_file import load_workflow as load_workflow
from .io.workflow_file import save_workflow as save_workflow
from .io.workflow_file import workflow_schema as workflow_schema
from .meters.profiles import meter_profiles as meter_profiles
from .meters.uci import read_uci as read_uci
from .objectives.objective_set import ObjectiveSet as ObjectiveSet
from .plots.report import write_report as write_report
from .representation.blended import BlendedRepresentationModel as BlendedRepresentationModel
from .representation.distribution import (
    DistributionRepresentationModel as DistributionRepresentationModel,
)
from .representation.fitted import (
    FittedWeightsRepresentationModel as FittedWeightsRepresentationModel,
)
from .representation.mean import MeanRepresentationModel as MeanRepresentationModel
from .representation.nearest import NearestRepresentationModel as NearestRepresentationModel
from .representation.planning import PlanningRepresentationModel as PlanningRepresentationModel
from .representation.rescaled import RescaledRepresentationModel as RescaledRepresentationModel
from .representation.rounded import RoundedRepresentationModel as RoundedRepresentationModel
from .representation.uniform import UniformRepresentationModel as UniformRepresentationModel
from .search.clustering import ClusteringSearch as ClusteringSearch
from .search.combinatorial import CombinatorialSearch as CombinatorialSearch
from .search.ctpc import CTPCSearch as CTPCSearch
from .search.duration_curve import DurationCurveSearch as DurationCurveSearch
from .search.fcm import FuzzyCMeansSearch as FuzzyCMeansSearch
from .search.gmm import GMMSearch as GMMSearch
from .search.hull import HullClusteringSearch as HullClusteringSearch
from .search.keep import KeepExtreme as KeepExtreme
from .search.keep import KeepLull as KeepLull
from .search.kmeans import KMeansSearch as KMeansSearch
from .search.kmedoids import KMedoidsSearch as KMedoidsSearch
from .search.planning import PlanningSearch as PlanningSearch
from .search.snippet import SnippetSearch as SnippetSearch
from .search.ward import WardSearch as WardSearch
from .studies.comparison import compare as compare
from .studies.k_choice import choose_k as choose_k
from .studies.perturbation import sensitivity as sensitivity
from .studies.refinement import refine as refine
from .studies.sizing import smallest_k as smallest_k
from .studies.sizing import within_budget as within_budget
from .workflow import Workflow as Workflow

__version__: str
